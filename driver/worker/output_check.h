#pragma once

#include "clharvest/worker/driver.pb.h"
#include "driver/worker/launch.h"

namespace clharvest {

// Runs twice on one of the plan's sets of inputs and once on the other, with
// guard regions around the buffers. A captured launch has only one set. Only
// the first run's printf text reaches stdout. The main inputs are left in
// `kept`. Failures are thrown as cl::Error.
worker::Observations Check(const OpenDevice& device, const Holdings& held,
                           const worker::LaunchRequest& request,
                           HostMemory& kept);

// Runs once on the main inputs, and leaves the outputs in `kept`. It observes
// only the guard regions.
worker::Observations Collect(const OpenDevice& device, const Holdings& held,
                             const worker::LaunchRequest& request,
                             HostMemory& kept);

}  // namespace clharvest
