#include "driver/tasks/program_run.h"

#include <algorithm>

#include "base/version.h"
#include "driver/judging/outcome_rules.h"
#include "driver/tasks/plans/task_plans.h"
#include "model/launch/launch_size.h"

namespace clharvest {

Status ProgramRun::RunKernel(const KernelTask& kernel, const Build& build) {
  v1::Result result = NewResult(kernel);
  if (const std::optional<Ending> lack = build.Lacks(kernel.name))
    return Settle(result, *lack);
  if (build.failure) return FailBuild(kernel, *build.failure);
  const auto& kernels = build.report.kernels();
  if (kernels.empty()) {
    return Settle(result, {v1::NO_KERNELS, "the program holds no kernel"});
  }
  if (kernel.name.empty()) return OkStatus();
  const auto built = std::find_if(
      kernels.begin(), kernels.end(),
      [&](const auto& other) { return other.name() == kernel.name; });
  if (built == kernels.end()) {
    return Settle(
        result, {v1::NO_KERNELS,
                 "as this device builds it, the program holds no such kernel"});
  }
  if (!built->opencl_error().empty()) {
    return FailBuild(kernel, {v1::CL_ERROR, built->opencl_error()});
  }
  result.set_work_item_local_mem_size(built->local_memory_bytes());
  result.set_work_item_private_mem_size(built->private_memory_bytes());
  const std::optional<v1::Signature> signature =
      ChooseSignature(kernel.signature, *built, build.report);
  if (!signature) {
    return Settle(result, {v1::UNSUPPORTED_ARGUMENTS,
                           "neither the front end nor the runtime can say what "
                           "the arguments are on this device"});
  }
  if (const auto refusal = RefuseSignature(*signature, in_.settings.inputs())) {
    return Settle(result, *refusal);
  }
  // The job has tried the launch already, but only with the front end's
  // signature.
  StatusOr<worker::PlanRequest> request = PlanRequestFor(
      in_.programs[program_], kernel, *signature, in_.settings, in_.limits);
  for (const v1::DynamicParams& size : kernel.sizes) {
    if (Skips(kernel, size)) continue;
    if (!request.ok()) {
      RETURN_IF_ERROR(
          Settle(AtSize(result, size),
                 {v1::INVALID_DYNAMIC_PARAMS, MessageOf(request.status())}));
      continue;
    }
    *request->mutable_size() = size;
    RETURN_IF_ERROR(
        PlanAndLaunch(kernel, *request, *built, AtSize(result, size)));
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

Status ProgramRun::FailBuild(const KernelTask& kernel, const Ending& failure) {
  v1::Result result = NewResult(kernel);
  result.set_phase(v1::Result::BUILD);
  if (failure.outcome == v1::PROGRAM_COMPILATION_FAILURE)
    return Settle(result, failure);
  for (const v1::DynamicParams& size : kernel.sizes) {
    if (!Skips(kernel, size))
      RETURN_IF_ERROR(Settle(AtSize(result, size), failure));
  }
  return OkStatus();
}

Status ProgramRun::PlanAndLaunch(const KernelTask& kernel,
                                 const worker::PlanRequest& request,
                                 const worker::BuiltKernel& built,
                                 v1::Result result) {
  RETURN_IF_ERROR(queue_.Announce("planning " + kernel.name));
  ASSIGN_OR_RETURN(
      const std::optional<worker::Planned> found,
      FindPlan(kernel, request, in_.settings, checker_, in_.machine, in_.stop));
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
  if (!planned.misfit().empty()) {
    return Settle(result,
                  {v1::INVALID_DYNAMIC_PARAMS, with_limit(planned.misfit())});
  }
  const v1::LaunchPlan& plan = *result.mutable_plan() = planned.plan();
  result.set_planner_version(planned.planner_version());
  // The kernel or the launch spec may have set the group's size.
  result.set_wgsize(ShapeVolume(plan.local_shape()));
  if (const auto refusal = RefusePlan(plan, built, in_.device, in_.limits)) {
    return Settle(result, *refusal);
  }
  RecordCheck(result);
  if (!plan.check().invalid_access().empty()) {
    return Settle(
        result, {v1::OUT_OF_BOUNDS, with_limit(plan.check().invalid_access())});
  }
  return queue_.AddLaunch(program_, std::move(result),
                          {request, built, planned, checker_});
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

Status ProgramRun::Settle(const v1::Result& result, const Ending& ending) {
  return queue_.AddSettled(program_, result, ending);
}

}  // namespace clharvest
