// Handles one Tune call. It stores each variant's program, makes a check of
// each kernel whose candidates are its variants, and runs a tuning job on
// those.
#pragma once

#include <stop_token>

#include "server/jobs/job.h"

namespace clharvest {

// `send` is called on this thread.
Status RunTune(Resources& resources, const v1::TuneRequest& request,
               const EventSink& send, std::stop_source& stop);

}  // namespace clharvest
