#include "server/stored_kernel.h"

#include "db/kernels/kernels.h"
#include "db/kernels/sequence_kernels.h"
#include "db/results/launch_plans.h"
#include "db/results/results.h"
#include "driver/judging/soundness.h"
#include "model/launch/workload.h"

namespace clharvest {

StatusOr<StoredKernel> LoadStoredKernel(Store& store, int64_t id) {
  v1::GetKernelResponse details;
  RETURN_IF_ERROR(store.Read([&](Connection& connection) -> Status {
    ASSIGN_OR_RETURN(details, LoadKernelDetails(connection, id));
    return OkStatus();
  }));
  if (!details.has_program()) return NotFound("kernel {} has no source", id);
  return StoredKernel{details.kernel(), details.program()};
}

StatusOr<std::vector<StoredKernel>> LoadStepKernels(Store& store,
                                                    const v1::Result& result) {
  std::vector<int64_t> ids;
  RETURN_IF_ERROR(store.Read([&](Connection& connection) -> Status {
    ASSIGN_OR_RETURN(const std::vector<int64_t> rows,
                     RowsOfSteps(connection, result, StepCount(result.plan())));
    for (const int64_t row : rows)
      ids.push_back(
          row == result.id()
              ? result.static_features_id()
              : LoadResult(connection, row).value().static_features_id());
    return OkStatus();
  }));
  std::vector<StoredKernel> kernels;
  for (const int64_t id : ids) {
    ASSIGN_OR_RETURN(kernels.emplace_back(), LoadStoredKernel(store, id));
  }
  return kernels;
}

StatusOr<PlannedKernel> LoadPlannedKernel(Store& store,
                                          const v1::Result& result) {
  ASSIGN_OR_RETURN(const StoredKernel stored,
                   LoadStoredKernel(store, result.static_features_id()));
  if (!IsSoundPlan(result.plan()) || result.step() >= StepCount(result.plan()))
    return DataLoss("the plan of result {} is malformed", result.id());
  PlannedKernel planned{stored.program, stored.kernel.kernel_name(),
                        result.plan(), StoredPieces(store)};
  RETURN_IF_ERROR(store.Read([&](Connection& connection) {
    LoadPlanData(connection, planned.plan);
    return OkStatus();
  }));
  return planned;
}

KernelTask TaskOfKernel(const v1::Kernel& kernel) {
  KernelTask task{.id = kernel.id(), .name = kernel.kernel_name()};
  if (kernel.has_signature()) task.signature = kernel.signature();
  return task;
}

ProgramTask StoredKernel::AsTask(std::vector<v1::DynamicParams> sizes) const {
  KernelTask task = TaskOfKernel(kernel);
  task.sizes = std::move(sizes);
  return {.program = program, .kernels = {std::move(task)}};
}

}  // namespace clharvest
