#pragma once

#include "clharvest/worker/driver.pb.h"
#include "driver/worker/device_info.h"

namespace clharvest {

// Builds the request's program into `program`, and describes its kernels.
// Headers are written below the working folder. A program that does not compile
// is a report; other failures are thrown.
worker::BuildReport Build(const OpenDevice& device,
                          const worker::BuildRequest& request,
                          cl::Program& program);

}  // namespace clharvest
