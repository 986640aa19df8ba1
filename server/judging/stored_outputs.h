// Runs a stored result's launch again, for its buffers. Only their digest is
// stored.
#pragma once

#include <stop_token>

#include "driver/judging/output_comparison.h"
#include "driver/repro.h"
#include "server/resources.h"

namespace clharvest {

// `plan` is the result's, with the content of its data. It fails unless the
// result's device is there, as it was then.
StatusOr<LaunchOutput> RunAgain(Resources& resources, Store& store,
                                const v1::Result& result,
                                const v1::LaunchPlan& plan,
                                const std::stop_token& stop);

// Gives `sink` an .npy file for each buffer that the launch may write.
Status SendOutputs(Resources& resources, Store& store, const v1::Result& result,
                   const ReproSink& sink, const std::stop_token& stop);

}  // namespace clharvest
