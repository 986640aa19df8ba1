#pragma once

#include <CL/opencl.hpp>

#include "clharvest/worker/driver.pb.h"
#include "driver/worker/device_info.h"

namespace clharvest {

// A driver worker's state: its device, and the program that it built last.
class Session {
 public:
  // Every exception from the OpenCL bindings ends here, as part of the reply.
  worker::DriverReply Handle(const worker::DriverRequest& request);

  const cl::Context& context() const { return device_.context; }

 private:
  void Dispatch(const worker::DriverRequest& request,
                worker::DriverReply& reply);

  OpenDevice device_;
  cl::Program program_;
};

}  // namespace clharvest
