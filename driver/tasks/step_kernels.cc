#include "driver/tasks/step_kernels.h"

#include <algorithm>
#include <set>

namespace clharvest {
namespace {

StatusOr<StepKernel> FindStepKernel(const std::vector<ProgramTask>& programs,
                                    int64_t id) {
  for (size_t program = 0; program < programs.size(); ++program) {
    for (const KernelTask& kernel : programs[program].kernels) {
      if (kernel.id == id)
        return StepKernel{program, id, kernel.name, kernel.signature};
    }
  }
  return FailedPrecondition(
      "the task lacks kernel {}, which its sequence needs", id);
}

}  // namespace

StatusOr<StepKernels> StepKernelsOf(const std::vector<ProgramTask>& programs,
                                    size_t program, const KernelTask& kernel) {
  StepKernels steps = {{program, kernel.id, kernel.name, kernel.signature}};
  for (const int64_t id : kernel.later_steps) {
    ASSIGN_OR_RETURN(steps.emplace_back(), FindStepKernel(programs, id));
  }
  return steps;
}

std::vector<worker::BuiltKernel> BuiltKernelsOf(const StepKernels& steps) {
  std::vector<worker::BuiltKernel> built;
  for (const StepKernel& step : steps) built.push_back(step.built.value());
  return built;
}

int CountPrograms(const StepKernels& steps) {
  std::set<size_t> programs;
  for (const StepKernel& step : steps) programs.insert(step.program);
  return static_cast<int>(programs.size());
}

}  // namespace clharvest
