#include "server/stored_kernel.h"

#include <algorithm>

#include "base/strings.h"
#include "db/kernels/kernels.h"
#include "db/kernels/sequence_kernels.h"
#include "db/results/launch_plans.h"
#include "db/results/results.h"
#include "driver/judging/soundness.h"
#include "model/launch/launch_plan.h"
#include "model/launch/workload.h"
#include "model/program/program.h"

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

std::vector<ProgramTask> ProgramsOfSteps(const std::vector<StoredKernel>& steps,
                                         std::vector<v1::DynamicParams> sizes) {
  std::vector programs = {steps.front().AsTask(std::move(sizes))};
  for (auto step = steps.begin() + 1; step != steps.end(); ++step) {
    programs[0].kernels[0].later_steps.push_back(step->kernel.id());
    const auto known = std::ranges::find(
        programs, ProgramDigest(step->program),
        [](const ProgramTask& task) { return ProgramDigest(task.program); });
    if (known == programs.end()) {
      programs.push_back(step->AsTask());
    } else {
      known->kernels.push_back(TaskOfKernel(step->kernel));
    }
  }
  return programs;
}

StatusOr<v1::Result> LoadResultToRepeat(Store& store, int64_t id,
                                        const Limits& limits) {
  v1::Result result;
  RETURN_IF_ERROR(store.Read([&](Connection& connection) -> Status {
    ASSIGN_OR_RETURN(const v1::GetResultResponse details,
                     LoadResultDetails(connection, id));
    result = details.result();
    if (result.has_plan()) LoadPlanData(connection, *result.mutable_plan());
    return OkStatus();
  }));
  if (!result.has_plan()) {
    return FailedPrecondition(
        "result {} has no launch to repeat: {}", id,
        result.has_job_id()
            ? "its outcome is " + v1::Outcome_Name(result.outcome())
        : result.driver() == v1::Result::CAPTURE
            ? "it has an application's own times; take a row of `drive "
              "--inputs captured`"
            : "it was imported from another tool");
  }
  if (!IsSoundPlan(result.plan()))
    return DataLoss("the plan of result {} is malformed", id);
  const int64_t bytes = TransferredBytes(result.plan()) / 2;
  if (bytes <= limits.launch_bytes) return result;
  return OverLimit(limits, &Limits::launch_bytes,
                   "a launch of " + ReadableBytes(bytes));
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
