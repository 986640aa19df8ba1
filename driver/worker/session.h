#pragma once

#include <CL/opencl.hpp>
#include <map>
#include <optional>

#include "clharvest/worker/driver.pb.h"
#include "driver/worker/device_info.h"
#include "driver/worker/launch.h"
#include "driver/worker/probe.h"
#include "driver/worker/timing/instruments.h"

namespace clharvest {

// A driver worker's state: its device, its programs, and the host memory of its
// last check.
class Session {
 public:
  // Every exception from the OpenCL bindings ends here, as part of the reply.
  worker::DriverReply Handle(const worker::DriverRequest& request);

  const cl::Context& context() const { return device_.context; }

 private:
  void Dispatch(const worker::DriverRequest& request,
                worker::DriverReply& reply);

  OpenDevice device_;
  std::optional<Instruments> instruments_;
  std::optional<Probe> probe_;
  Holdings held_;
  HostMemory memory_;
};

}  // namespace clharvest
