// Loads a stored kernel in the forms that the driver takes.
#pragma once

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

// Returns the kernel of each step of a stored result's launch.
StatusOr<std::vector<StoredKernel>> LoadStepKernels(Store& store,
                                                    const v1::Result& result);

// Returns a stored result's launch, with the content of its data.
StatusOr<PlannedKernel> LoadPlannedKernel(Store& store,
                                          const v1::Result& result);

}  // namespace clharvest
