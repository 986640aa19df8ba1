// The kernels of one launch: one for each of its steps.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "clharvest/worker/driver.pb.h"
#include "driver/task.h"

namespace clharvest {

struct StepKernel {
  // A place among the task's programs.
  size_t program = 0;
  int64_t id = 0;
  std::string name;
  // The front end's, until the device has built the kernel.
  std::optional<v1::Signature> signature;
  std::optional<worker::BuiltKernel> built;
};

using StepKernels = std::vector<StepKernel>;

// `kernel` is of the program at the place `program`, and is the first step.
StatusOr<StepKernels> StepKernelsOf(const std::vector<ProgramTask>& programs,
                                    size_t program, const KernelTask& kernel);

// Every step must have been built.
std::vector<worker::BuiltKernel> BuiltKernelsOf(const StepKernels& steps);

// Returns the number of different programs.
int CountPrograms(const StepKernels& steps);

}  // namespace clharvest
