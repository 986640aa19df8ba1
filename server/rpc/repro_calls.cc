#include "server/rpc/repro_calls.h"

#include <algorithm>

#include "base/strings.h"
#include "db/results/data_files.h"
#include "db/results/launch_plans.h"
#include "db/results/results.h"
#include "driver/judging/soundness.h"
#include "model/launch/launch_plan.h"
#include "server/judging/stored_outputs.h"
#include "server/stored_kernel.h"

namespace clharvest {
namespace {

Status LoadLaunch(Connection& db, int64_t id, const Limits& limits,
                  v1::Result& result) {
  ASSIGN_OR_RETURN(const v1::GetResultResponse details,
                   LoadResultDetails(db, id));
  result = details.result();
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
  if (bytes > limits.launch_bytes) {
    return OverLimit(limits, &Limits::launch_bytes,
                     "a launch of " + ReadableBytes(bytes));
  }
  LoadPlanData(db, *result.mutable_plan());
  return OkStatus();
}

StatusOr<v1::Result> ReadResultToRepeat(Store& store, int64_t id,
                                        const Limits& limits) {
  v1::Result result;
  RETURN_IF_ERROR(store.Read(
      [&](Connection& db) { return LoadLaunch(db, id, limits, result); }));
  return result;
}

}  // namespace

Status RunGetRepro(Resources& resources, int64_t result_id,
                   const ReproSink& sink) {
  ASSIGN_OR_RETURN(Store * store, resources.OpenStore(false));
  ASSIGN_OR_RETURN(const v1::Result result,
                   ReadResultToRepeat(*store, result_id, resources.limits()));
  ASSIGN_OR_RETURN(const std::vector<StoredKernel> steps,
                   LoadStepKernels(*store, result));
  std::vector<v1::Program> programs(steps.size());
  std::ranges::transform(steps, programs.begin(), &StoredKernel::program);
  return WriteRepro(result, programs, StoredPieces(*store), sink);
}

Status RunGetOutputs(Resources& resources, int64_t result_id,
                     const ReproSink& sink, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(Store * store, resources.OpenStore(false));
  ASSIGN_OR_RETURN(const v1::Result result,
                   ReadResultToRepeat(*store, result_id, resources.limits()));
  return SendOutputs(resources, *store, result, sink, stop);
}

}  // namespace clharvest
