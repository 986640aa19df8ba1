#include "driver/tasks/program_run.h"

#include <algorithm>

#include "base/version.h"
#include "driver/judging/outcome_rules.h"
#include "driver/tasks/plans/task_plans.h"
#include "model/launch/launch_size.h"

namespace clharvest {

Status ProgramRun::RunKernel(const KernelTask& kernel, const Build& build) {
  v1::Result result = NewResult(kernel);
  ASSIGN_OR_RETURN(StepKernels steps,
                   StepKernelsOf(in_.programs, program_, kernel));
  for (size_t i = 0; i < steps.size(); ++i) {
    Build other;
    if (steps[i].program != program_) {
      ASSIGN_OR_RETURN(other, builds_.Ensure(steps[i].program));
    }
    const std::optional<Ending> refusal =
        AdmitStep(steps[i], steps[i].program == program_ ? build : other,
                  in_.settings.inputs(), steps.size() == 1);
    if (!refusal) continue;
    const v1::Outcome outcome = refusal->outcome;
    if (outcome == v1::NO_KERNELS && kernel.name.empty() &&
        !build.report.kernels().empty())
      return OkStatus();
    const bool may_be_chance = outcome == v1::CL_ERROR ||
                               outcome == v1::DRIVER_CRASH ||
                               outcome == v1::DRIVER_TIMEOUT;
    if (may_be_chance || outcome == v1::PROGRAM_COMPILATION_FAILURE)
      result.set_phase(v1::Result::BUILD);
    // What befalls a later step is no fact about the first one's kernel.
    if (i == 0 && !may_be_chance)
      return queue_.AddSettled(steps, result, *refusal);
    return SettleEachSize(
        kernel, steps, result,
        {outcome, AboutStep(in_.settings.launch(), static_cast<int>(i),
                            refusal->detail)});
  }
  // The job has tried the launch already, but only with the front end's
  // signatures.
  StatusOr<worker::PlanRequest> request =
      PlanRequestFor(in_.programs, steps, in_.settings, in_.limits);
  if (!request.ok())
    return SettleEachSize(
        kernel, steps, result,
        {v1::INVALID_DYNAMIC_PARAMS, MessageOf(request.status())});
  for (const v1::DynamicParams& size : kernel.sizes) {
    if (Skips(kernel, size)) continue;
    *request->mutable_size() = size;
    RETURN_IF_ERROR(
        PlanAndLaunch(kernel, steps, *request, AtSize(result, size)));
  }
  return OkStatus();
}

bool ProgramRun::Skips(const KernelTask& kernel,
                       const v1::DynamicParams& size) {
  const bool skips =
      queue_.BrokeDevice(kernel.id) ||
      (in_.settings.skip_after_timeout() &&
       size.global_size() > queue_.TimedOutAt(kernel.id).value_or(INT64_MAX));
  if (skips) ++skipped_;
  return skips;
}

Status ProgramRun::SettleEachSize(const KernelTask& kernel,
                                  const StepKernels& steps,
                                  const v1::Result& result,
                                  const Ending& ending) {
  for (const v1::DynamicParams& size : kernel.sizes) {
    if (!Skips(kernel, size))
      RETURN_IF_ERROR(queue_.AddSettled(steps, AtSize(result, size), ending));
  }
  return OkStatus();
}

Status ProgramRun::PlanAndLaunch(const KernelTask& kernel,
                                 const StepKernels& steps,
                                 const worker::PlanRequest& request,
                                 v1::Result result) {
  RETURN_IF_ERROR(queue_.Announce("planning " + kernel.name));
  ASSIGN_OR_RETURN(const std::optional<worker::Planned> found,
                   FindPlan(in_.programs, kernel, request, in_.settings,
                            checker_, in_.machine, in_.stop));
  RETURN_IF_ERROR(queue_.Announce(""));
  if (!found) return OkStatus();
  const worker::Planned& planned = *found;
  if (planned.too_large() ||
      TransferredBytes(planned.plan()) / 2 > in_.limits.launch_bytes) {
    result.set_limit_name(kLaunchBytesLimit);
    result.set_limit_value(static_cast<double>(in_.limits.launch_bytes));
  }
  const auto with_limit = [&](const std::string& cause) {
    if (!planned.too_large()) return cause;
    return MessageOf(
               OverLimit(in_.limits, &Limits::launch_bytes, "the launch")) +
           ": " + cause;
  };
  result.set_planner_version(planned.planner_version());
  if (!planned.misfit().empty()) {
    return queue_.AddSettled(
        steps, result,
        {v1::INVALID_DYNAMIC_PARAMS, with_limit(planned.misfit())});
  }
  const v1::LaunchPlan& plan = *result.mutable_plan() = planned.plan();
  if (const auto refusal =
          RefusePlan(plan, BuiltKernelsOf(steps), in_.device, in_.limits)) {
    return queue_.AddSettled(steps, result, *refusal);
  }
  RecordCheck(result);
  if (!plan.check().invalid_access().empty()) {
    return queue_.AddSettled(
        steps, result,
        {v1::OUT_OF_BOUNDS, with_limit(plan.check().invalid_access())});
  }
  return queue_.AddLaunch(steps, std::move(result),
                          {request, planned, checker_});
}

v1::Result ProgramRun::NewResult(const KernelTask& kernel) const {
  v1::Result result;
  result.set_static_features_id(kernel.id);
  result.set_kernel_name(kernel.name);
  result.set_driver(v1::Result::CLDRIVE);
  result.set_opencl_env(in_.device.name());
  result.set_hostname(in_.device.hostname());
  result.set_instance(in_.device.instance());
  if (in_.device.has_runtime_variables())
    *result.mutable_runtime_variables() = in_.device.runtime_variables();
  result.set_runtime_digest(in_.device.runtime_digest());
  result.set_inputs(in_.settings.inputs());
  result.set_clharvest_version(Version());
  return result;
}

v1::Result ProgramRun::AtSize(v1::Result result,
                              const v1::DynamicParams& size) const {
  result.set_gsize(size.global_size());
  result.set_wgsize(size.local_size());
  RecordRequest(in_.settings, size, result);
  return result;
}

}  // namespace clharvest
