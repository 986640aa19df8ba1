// Loads a stored kernel in the forms that the driver takes.
#pragma once

#include "base/limits.h"
#include "db/store.h"
#include "driver/task.h"

namespace clharvest {

// Returns the kernel as a task has it, with no sizes.
KernelTask TaskOfKernel(const v1::Kernel& kernel);

struct StoredKernel {
  v1::Kernel kernel;
  v1::Program program;  // Canonical.

  // Returns it as a task's program, with the one kernel at these sizes.
  ProgramTask AsTask(std::vector<v1::DynamicParams> sizes = {}) const;
};

// Fails with NOT_FOUND if the kernel has been removed, or has no source.
StatusOr<StoredKernel> LoadStoredKernel(Store& store, int64_t id);

// Returns the programs of a sequence as a task has them, each once. The first
// kernel of the first program is the first step, and has the sizes.
std::vector<ProgramTask> ProgramsOfSteps(
    const std::vector<StoredKernel>& steps,
    std::vector<v1::DynamicParams> sizes = {});

// Returns a result whose launch is to be repeated, with the content of its
// plan's data. It fails if there is no plan.
StatusOr<v1::Result> LoadResultToRepeat(Store& store, int64_t id,
                                        const Limits& limits);

// Returns the kernel of each step of a stored result's launch.
StatusOr<std::vector<StoredKernel>> LoadStepKernels(Store& store,
                                                    const v1::Result& result);

// Returns a stored result's launch, with the content of its data.
StatusOr<PlannedKernel> LoadPlannedKernel(Store& store,
                                          const v1::Result& result);

}  // namespace clharvest
