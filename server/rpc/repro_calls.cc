#include "server/rpc/repro_calls.h"

#include <algorithm>

#include "base/strings.h"
#include "db/kernels/sequence_kernels.h"
#include "db/results/data_files.h"
#include "db/results/launch_plans.h"
#include "db/results/verdicts.h"
#include "driver/judging/soundness.h"
#include "model/launch/check_data.h"
#include "server/judging/stored_outputs.h"
#include "server/stored_kernel.h"

namespace clharvest {
namespace {

// Returns nothing if a step's kernel is in another program than the first's.
StatusOr<std::optional<PlannedKernel>> LoadSide(Store& store, int64_t kernel_id,
                                                const v1::LaunchPlan& plan) {
  if (!IsSoundPlan(plan)) return DataLoss("the verdict's plan is malformed");
  v1::LaunchSpec names;
  for (const v1::LaunchPlan& step : plan.steps())
    names.add_steps()->set_kernel_name(step.kernel_name());
  const Status found = store.Read([&](Connection& connection) {
    return KernelsOfSteps(connection, kernel_id, names).status();
  });
  if (absl::IsNotFound(found)) return std::nullopt;
  RETURN_IF_ERROR(found);
  ASSIGN_OR_RETURN(const StoredKernel stored,
                   LoadStoredKernel(store, kernel_id));
  return PlannedKernel{stored.program, stored.kernel.kernel_name(), plan,
                       StoredPieces(store)};
}

Status SendVerdictRepro(Store& store, int64_t id, const ReproSink& sink) {
  v1::CandidateVerdict verdict;
  RETURN_IF_ERROR(store.Read([&](Connection& connection) -> Status {
    if (!HasVerdict(connection, id))
      return NotFound("there is no verdict {}", id);
    verdict = LoadVerdict(connection, id);
    LoadData(connection, DataOf(verdict));
    return OkStatus();
  }));
  std::optional<PlannedKernel> candidate;
  std::optional<PlannedKernel> reference;
  if (verdict.has_plan()) {
    ASSIGN_OR_RETURN(candidate, LoadSide(store, verdict.static_features_id(),
                                         verdict.plan()));
  }
  if (!candidate)
    return FailedPrecondition("verdict {} has no launch to repeat: {}", id,
                              FirstErrorLine(verdict.detail()));
  if (verdict.has_reference_plan()) {
    ASSIGN_OR_RETURN(reference, LoadSide(store, verdict.reference_id(),
                                         verdict.reference_plan()));
  }
  return WriteVerdictRepro(verdict, *candidate, reference, sink);
}

}  // namespace

Status RunGetRepro(Resources& resources, const v1::GetReproRequest& request,
                   const ReproSink& sink) {
  ASSIGN_OR_RETURN(Store * store, resources.OpenStore(false));
  if (request.verdict_id() != 0) {
    return request.result_id() == 0
               ? SendVerdictRepro(*store, request.verdict_id(), sink)
               : InvalidArgument("give either a result or a verdict");
  }
  ASSIGN_OR_RETURN(
      const v1::Result result,
      LoadResultToRepeat(*store, request.result_id(), resources.limits()));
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
                   LoadResultToRepeat(*store, result_id, resources.limits()));
  return SendOutputs(resources, *store, result, sink, stop);
}

}  // namespace clharvest
