#include "driver/tasks/checks/kernel_launcher.h"

#include "driver/judging/borrowed_launch.h"
#include "driver/judging/outcome_rules.h"
#include "driver/tasks/program_run.h"
#include "driver/tasks/replay.h"
#include "model/launch/launch_size.h"
#include "model/launch/launch_spec.h"

namespace clharvest {

StatusOr<LaunchRun> KernelLauncher::Run(
    int64_t seed,
    const google::protobuf::RepeatedPtrField<worker::Planned>& stored) {
  v1::DriveSettings settings = in_.settings;
  settings.set_seed(seed);
  KernelTask kernel = in_.programs[program_].kernels.at(0);
  for (const worker::Planned& planned : stored) {
    if (planned.plan().seed() == seed)
      kernel.plans[PlanKey(SizeName(kernel.sizes.at(0)),
                           planned.plan().dialect())] = planned;
  }
  return RunAs(std::move(settings), kernel);
}

StatusOr<LaunchRun> KernelLauncher::RunOn(const v1::LaunchPlan& plan,
                                          const v1::LaunchSpec& own) {
  KernelTask kernel = in_.programs[program_].kernels.at(0);
  v1::DriveSettings settings = in_.settings;
  settings.set_inputs(v1::INPUTS_AUTO);
  settings.set_seed(plan.seed());
  v1::LaunchSpec& spec = *settings.mutable_launch();
  // Without a signature, it is offered to the device for its build log.
  spec.Clear();
  *spec.mutable_global_shape() = plan.global_shape();
  if (kernel.signature) {
    ASSIGN_OR_RETURN(spec, BorrowLaunch(plan, *kernel.signature, own));
  }
  ASSIGN_OR_RETURN(const v1::DynamicParams size, SizeOfSpec(spec));
  kernel.sizes = {size};
  ASSIGN_OR_RETURN(LaunchRun run, RunAs(std::move(settings), kernel));
  if (HasOutput(run.result.outcome()) && !SameInputs(plan, run.result.plan())) {
    return InvalidArgument(
        "as this device builds it, it does not take the reference's arguments");
  }
  return run;
}

StatusOr<LaunchRun> KernelLauncher::RunAs(v1::DriveSettings settings,
                                          const KernelTask& kernel) {
  settings.set_runs(0);
  settings.clear_plans_of_build_options();
  LaunchRun run;
  v1::Result& result = run.result;
  // It stands if the device builds a program whose kernels have no names here.
  result.set_outcome(v1::UNSUPPORTED_ARGUMENTS);
  result.set_detail(
      "the device builds it, but the front end cannot read its signature");
  const FindingSink keep = [&](Findings findings) {
    for (Finding& finding : findings.results)
      result = std::move(finding.result);
    return OkStatus();
  };
  const TaskContext context = in_.With(settings);
  LaunchQueue queue(context, builds_, keep);
  ASSIGN_OR_RETURN(const Build build, builds_.Ensure(program_));
  RETURN_IF_ERROR(ProgramRun(context, builds_, program_, queue, checker_)
                      .RunKernel(kernel, build));
  RETURN_IF_ERROR(queue.Flush());
  if (!queue.left_pending().empty())
    return Unavailable("{}", queue.left_pending().front());
  if (!HasOutput(result.outcome())) return run;
  ASSIGN_OR_RETURN(Replay replay,
                   RunReplay(in_, builds_, {{program_, result.plan()}}));
  if (replay.failure) {
    result.set_outcome(replay.failure->outcome);
    result.set_detail(replay.failure->detail);
  }
  run.output = std::move(replay.output);
  return run;
}

}  // namespace clharvest
