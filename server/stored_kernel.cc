#include "server/stored_kernel.h"

#include "db/kernels/kernels.h"
#include "db/results/launch_plans.h"
#include "driver/judging/soundness.h"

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

StatusOr<PlannedKernel> LoadPlannedKernel(Store& store,
                                          const v1::Result& result) {
  ASSIGN_OR_RETURN(const StoredKernel stored,
                   LoadStoredKernel(store, result.static_features_id()));
  if (!IsSoundPlan(result.plan()))
    return DataLoss("the plan of result {} is malformed", result.id());
  PlannedKernel planned{stored.program, stored.kernel.kernel_name(),
                        result.plan(), StoredPieces(store)};
  RETURN_IF_ERROR(store.Read([&](Connection& connection) {
    LoadPlanData(connection, planned.plan);
    return OkStatus();
  }));
  return planned;
}

ProgramTask StoredKernel::AsTask(std::vector<v1::DynamicParams> sizes) const {
  KernelTask task{.id = kernel.id(),
                  .name = kernel.kernel_name(),
                  .sizes = std::move(sizes)};
  if (kernel.has_signature()) task.signature = kernel.signature();
  return {.program = program, .kernels = {std::move(task)}};
}

}  // namespace clharvest
