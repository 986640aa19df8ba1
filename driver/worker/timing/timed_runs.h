// The timed runs of one request. Failures are thrown.
#pragma once

#include "clharvest/worker/driver.pb.h"
#include "driver/worker/launch.h"
#include "driver/worker/timing/instruments.h"

namespace clharvest {

// Warms up, and then takes the samples. It uses up `kept`.
worker::Timings Time(Instruments& instruments, const Holdings& held,
                     const worker::LaunchRequest& request, HostMemory& kept);

// Times a kernel that does nothing.
worker::Timings TimeFloor(Instruments& instruments,
                          const worker::TimingMethod& method);

}  // namespace clharvest
