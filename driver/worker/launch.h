// Running a planned launch. Failures are thrown as cl::Error. Each function
// releases what it allocates, so that damage to the heap tends to show while
// the kernel that did it is still the one being asked about.
#pragma once

#include "clharvest/worker/driver.pb.h"
#include "driver/worker/device_info.h"

namespace clharvest {

// Runs twice on buffers of ones and once on the plan's inputs. Only the first
// run's printf text reaches stdout.
worker::Observations Check(const OpenDevice& device, const cl::Program& program,
                           const worker::LaunchRequest& request);

// Runs once to warm up, then takes the samples. Every run writes all buffers to
// the device, which restores the inputs, and reads them back.
worker::Timings Time(const OpenDevice& device, const cl::Program& program,
                     const worker::LaunchRequest& request);

}  // namespace clharvest
