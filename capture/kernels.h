// Follows kernel objects and their arguments.
#pragma once

#include <string>
#include <vector>

#include "capture/layer.h"
#include "capture/programs.h"

namespace clharvest::capture {

// What clSetKernelArg was last given.
struct KernelArgument {
  enum Kind { kUnset, kValue, kOnlySize, kMemory, kSampler, kSvmPointer };
  Kind kind = kUnset;
  size_t size = 0;
  // The value, or the handle.
  std::string bytes;
};

// OpenCL lets only one thread at a time set a kernel's arguments.
struct KnownKernel {
  KernelFunction& function;
  // Empty if no data is to be kept.
  std::vector<KernelArgument> arguments;
  bool reaches_svm = false;
};

// A kernel that the layer has not seen made has no arguments set.
std::shared_ptr<KnownKernel> KernelOf(cl_kernel kernel);

}  // namespace clharvest::capture
