#include "driver/task_run.h"

#include <algorithm>

#include "base/version.h"
#include "driver/judging/borrowed_launch.h"
#include "driver/judging/outcome_rules.h"
#include "driver/judging/soundness.h"
#include "driver/launch_queue.h"
#include "model/launch/launch_data.h"
#include "model/launch/launch_size.h"
#include "model/launch/launch_spec.h"
#include "model/launch/plan_digest.h"

namespace clharvest {
namespace {

// One program's part of a task.
class ProgramRun {
 public:
  ProgramRun(const TaskContext& context, size_t program, LaunchQueue& queue,
             IdlePool<CheckerProcess>& idle_checkers)
      : in_(context),
        settings_(context.task.settings),
        program_(program),
        queue_(queue),
        checker_(context.task.programs[program].program, context.limits,
                 idle_checkers) {}

  Status RunKernel(const KernelTask& kernel, const Build& build) {
    v1::Result result = NewResult(kernel);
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
          result,
          {v1::NO_KERNELS,
           "as this device builds it, the program holds no such kernel"});
    }
    if (!built->opencl_error().empty()) {
      return FailBuild(kernel,
                       {v1::CL_ERROR, built->opencl_error() + build.complaint});
    }
    result.set_work_item_local_mem_size(built->local_memory_bytes());
    result.set_work_item_private_mem_size(built->private_memory_bytes());
    const std::optional<v1::Signature> signature =
        ChooseSignature(kernel.signature, *built, build.report);
    if (!signature) {
      return Settle(result,
                    {v1::UNSUPPORTED_ARGUMENTS,
                     "neither the front end nor the runtime can say what "
                     "the arguments are on this device"});
    }
    if (const auto refusal = RefuseSignature(*signature, settings_.inputs())) {
      return Settle(result, *refusal);
    }
    worker::PlanRequest request;
    request.set_kernel_name(kernel.name);
    *request.mutable_signature() = *signature;
    request.set_inputs(settings_.inputs());
    request.set_seed(settings_.seed());
    // A lower limit refuses a plan, and does not change it.
    request.set_max_launch_bytes(
        std::max(in_.limits.launch_bytes, Limits().launch_bytes));
    // The job has tried this already, but only with the front end's signature.
    const auto bound = BindSpec(settings_.launch(), kernel.name, *signature);
    if (bound.ok()) *request.mutable_launch() = *bound;
    for (const v1::DynamicParams& size : kernel.sizes) {
      if (Skips(kernel, size)) continue;
      *request.mutable_size() = size;
      RETURN_IF_ERROR(
          bound.ok()
              ? PlanAndLaunch(kernel, request, *built, AtSize(result, size))
              : Settle(AtSize(result, size), {v1::INVALID_DYNAMIC_PARAMS,
                                              MessageOf(bound.status())}));
    }
    return OkStatus();
  }

  int64_t skipped() const { return skipped_; }

 private:
  bool Skips(const KernelTask& kernel, const v1::DynamicParams& size) {
    const bool skips =
        settings_.skip_after_timeout() &&
        size.global_size() > queue_.TimedOutAt(kernel.id).value_or(INT64_MAX);
    if (skips) ++skipped_;
    return skips;
  }

  Status FailBuild(const KernelTask& kernel, const Ending& failure) {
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

  // The task's plan for the request, unless this device sees another signature.
  static std::optional<worker::Planned> StoredPlan(
      const KernelTask& kernel, const worker::PlanRequest& request) {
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

  // Nothing if the plan was to be borrowed, and is not known to be valid here.
  StatusOr<std::optional<worker::Planned>> Plan(
      const KernelTask& kernel, const worker::PlanRequest& request) {
    const auto is_checked = [](const worker::Planned& planned) {
      return planned.plan().check().checked_items() > 0;
    };
    const bool borrows = settings_.has_plans_of_build_options();
    std::optional<worker::Planned> stored = StoredPlan(kernel, request);
    if (stored ? is_checked(*stored) : borrows) return stored;
    ASSIGN_OR_RETURN(const auto pass, in_.machine.Share(in_.stop));
    ASSIGN_OR_RETURN(worker::Planned planned,
                     checker_.Plan(request, stored, in_.stop));
    if (borrows && stored &&
        (!is_checked(planned) ||
         !planned.plan().check().invalid_access().empty() ||
         PlanDigest(planned.plan()) != PlanDigest(stored->plan())))
      return std::nullopt;
    return planned;
  }

  Status PlanAndLaunch(const KernelTask& kernel,
                       const worker::PlanRequest& request,
                       const worker::BuiltKernel& built, v1::Result result) {
    ASSIGN_OR_RETURN(const std::optional<worker::Planned> found,
                     Plan(kernel, request));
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
      return Settle(result, {v1::OUT_OF_BOUNDS,
                             with_limit(plan.check().invalid_access())});
    }
    return queue_.AddLaunch(program_, std::move(result));
  }

  v1::Result NewResult(const KernelTask& kernel) const {
    v1::Result result;
    result.set_static_features_id(kernel.id);
    result.set_kernel_name(kernel.name);
    result.set_driver(v1::Result::CLDRIVE);
    result.set_opencl_env(in_.device.name());
    result.set_hostname(in_.device.hostname());
    if (in_.device.has_runtime_variables())
      *result.mutable_runtime_variables() = in_.device.runtime_variables();
    result.set_runtime_digest(in_.device.runtime_digest());
    result.set_inputs(settings_.inputs());
    result.set_clharvest_version(Version());
    return result;
  }

  v1::Result AtSize(v1::Result result, const v1::DynamicParams& size) const {
    result.set_gsize(size.global_size());
    result.set_wgsize(size.local_size());
    RecordRequest(settings_, size, result);
    return result;
  }

  Status Settle(const v1::Result& result, const Ending& ending) {
    return queue_.AddSettled(program_, result, ending);
  }

  const TaskContext& in_;
  const v1::DriveSettings& settings_;
  size_t program_;
  LaunchQueue& queue_;
  CheckerClient checker_;
  int64_t skipped_ = 0;
};

void Number(const Task& task, Finding& finding) {
  v1::Result& result = finding.result;
  for (const ProgramTask& program : task.programs) {
    const auto kernel = std::ranges::find(
        program.kernels, result.static_features_id(), &KernelTask::id);
    if (kernel == program.kernels.end()) continue;
    if (!result.has_gsize()) finding.launches = std::ssize(kernel->sizes);
    if (kernel->attempts.contains(result.requested_size()))
      result.set_attempt(kernel->attempts.at(result.requested_size()));
  }
}

}  // namespace

StatusOr<TaskReport> RunTask(const TaskContext& context,
                             std::unique_ptr<DeviceWorker>& worker,
                             IdlePool<CheckerProcess>& idle_checkers,
                             const FindingSink& sink) {
  TaskBuilds builds(context, worker);
  const FindingSink numbered = [&](std::vector<Finding> findings) {
    for (Finding& finding : findings) Number(context.task, finding);
    return sink(std::move(findings));
  };
  LaunchQueue queue(context, builds, numbered);
  TaskReport report;
  const auto run_all = [&]() -> Status {
    for (size_t i = 0; i < context.task.programs.size(); ++i) {
      for (size_t done = 0; done < queue.FirstWaiting(i); ++done)
        builds.KeepApart(done);
      // A later worker may fail where this one did not, so keep its answer.
      ASSIGN_OR_RETURN(const Build build, builds.Ensure(i));
      ProgramRun run(context, i, queue, idle_checkers);
      for (const KernelTask& kernel : context.task.programs[i].kernels) {
        RETURN_IF_ERROR(run.RunKernel(kernel, build));
      }
      report.skipped += run.skipped();
      std::vector<std::string>& names = report.kernel_names.emplace_back();
      for (const auto& built : build.report.kernels())
        names.push_back(built.name());
    }
    return queue.Flush();
  };
  const Status status = run_all();
  if (status.ok()) return report;
  queue.Salvage().IgnoreError();
  return status;
}

}  // namespace clharvest
