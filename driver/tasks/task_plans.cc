#include "driver/tasks/task_plans.h"

#include <algorithm>

#include "driver/judging/borrowed_launch.h"
#include "driver/judging/soundness.h"
#include "model/launch/launch_data.h"
#include "model/launch/launch_size.h"
#include "model/launch/launch_spec.h"
#include "model/launch/plan_digest.h"

namespace clharvest {
namespace {

bool IsChecked(const worker::Planned& planned) {
  return planned.plan().check().checked_items() > 0;
}

// The task's plan for the request, unless this device sees another signature.
std::optional<worker::Planned> StoredPlan(const KernelTask& kernel,
                                          const worker::PlanRequest& request) {
  const auto stored = kernel.plans.find(SizeName(request.size()));
  if (stored == kernel.plans.end()) return std::nullopt;
  worker::Planned planned = stored->second;
  const bool suits =
      IsSoundPlan(planned.plan()) &&
      SuitsSignature(planned.plan(), request.signature()) &&
      RestoreDataContent(request.launch(), *planned.mutable_plan());
  if (!suits) return std::nullopt;
  for (int i = 0; i < request.signature().arguments_size(); ++i) {
    planned.mutable_plan()
        ->mutable_arguments(i)
        ->mutable_argument()
        ->set_is_const(request.signature().arguments(i).is_const());
  }
  return planned;
}

}  // namespace

StatusOr<worker::PlanRequest> PlanRequestFor(const KernelTask& kernel,
                                             const v1::Signature& signature,
                                             const v1::DriveSettings& settings,
                                             const Limits& limits) {
  worker::PlanRequest request;
  request.set_kernel_name(kernel.name);
  *request.mutable_signature() = signature;
  request.set_inputs(settings.inputs());
  request.set_seed(settings.seed());
  // A lower limit refuses a plan, and does not change it.
  request.set_max_launch_bytes(
      std::max(limits.launch_bytes, Limits().launch_bytes));
  ASSIGN_OR_RETURN(*request.mutable_launch(),
                   BindSpec(settings.launch(), kernel.name, signature));
  return request;
}

StatusOr<std::optional<worker::Planned>> FindPlan(
    const KernelTask& kernel, const worker::PlanRequest& request,
    const v1::DriveSettings& settings, CheckerClient& checker, Machine& machine,
    const std::stop_token& stop) {
  const bool borrows = settings.has_plans_of_build_options();
  std::optional<worker::Planned> stored = StoredPlan(kernel, request);
  if (stored ? IsChecked(*stored) : borrows) return stored;
  ASSIGN_OR_RETURN(const auto pass, machine.Share(stop));
  ASSIGN_OR_RETURN(worker::Planned planned,
                   checker.Plan(request, stored, stop));
  if (borrows && stored &&
      (!IsChecked(planned) ||
       !planned.plan().check().invalid_access().empty() ||
       PlanDigest(planned.plan()) != PlanDigest(stored->plan())))
    return std::nullopt;
  return planned;
}

}  // namespace clharvest
