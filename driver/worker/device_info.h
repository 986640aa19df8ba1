// Finding and opening devices. Failures are thrown as cl::Error.
#pragma once

#include <CL/opencl.hpp>
#include <string>
#include <vector>

#include "clharvest/v1/result.pb.h"

namespace clharvest {

// NOLINTNEXTLINE(bugprone-exception-escape): the bindings may throw on a move.
struct OpenDevice {
  v1::Device description;
  cl::Device device;
  cl::Context context;
  cl::CommandQueue queue;  // In order, with profiling.
};

// The devices of every platform that the ICD loader sees.
std::vector<cl::Device> AllDevices();

// Returns all but the index and the host name. The instance is set only if the
// runtime gives the card's PCI address.
v1::Device Describe(const cl::Device& device);

OpenDevice Open(const cl::Device& device);

// A string from a runtime, which may be padded, as valid UTF-8.
std::string RuntimeText(const std::string& reported);

}  // namespace clharvest
