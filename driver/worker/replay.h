// Launches that have been checked before. Failures are thrown as cl::Error.
#pragma once

#include "driver/worker/launch.h"

namespace clharvest {

// Runs once on the main inputs, and leaves the output in `kept`.
void Collect(const OpenDevice& device, const cl::Program& program,
             const worker::LaunchRequest& request, HostMemory& kept);

// Times the two in pairs. Each goes first in every other pair, and each run
// gets new memory and a warm-up, so that neither keeps an advantage of place.
void Alternate(const OpenDevice& device, const cl::Program& first,
               const cl::Program& second,
               const worker::AlternateRequest& request,
               worker::DriverReply& reply);

}  // namespace clharvest
