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

// Times two launches in turn, and fills both timings of `reply`. Each turn
// allocates anew, so that neither side keeps a lucky place in memory, and the
// two take turns to go first.
void Alternate(Instruments& instruments, const Holdings& held,
               const worker::AlternateRequest& request,
               worker::DriverReply& reply);

}  // namespace clharvest
