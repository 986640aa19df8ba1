// Handles the calls GetRepro and GetOutputs, which give the files of one stored
// result's launch.
#pragma once

#include <stop_token>

#include "driver/repro.h"
#include "server/resources.h"

namespace clharvest {

Status RunGetRepro(Resources& resources, const v1::GetReproRequest& request,
                   const ReproSink& sink);

Status RunGetOutputs(Resources& resources, int64_t result_id,
                     const ReproSink& sink, const std::stop_token& stop);

}  // namespace clharvest
