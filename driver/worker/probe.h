#pragma once

#include "clharvest/worker/driver.pb.h"
#include "driver/worker/device_info.h"

namespace clharvest {

// Asks the device's compiler how it defines some macros, or whether it builds a
// sample. OpenCL has no query for macros, so a kernel writes them out as text.
// Failures other than that of the build are thrown as cl::Error.
worker::ProbeReply Probe(const OpenDevice& device,
                         const worker::ProbeRequest& request);

}  // namespace clharvest
