#include "driver/tasks/checks/trial_runner.h"

#include "driver/judging/outcome_rules.h"
#include "driver/tasks/checks/trial_simulator.h"
#include "driver/tasks/plans/task_dialects.h"
#include "driver/tasks/plans/task_plans.h"
#include "driver/tasks/program_run.h"
#include "model/launch/launch_size.h"
#include "model/launch/workload.h"
#include "model/program/dialect.h"

namespace clharvest {
namespace {

v1::DriveSettings Untimed(v1::DriveSettings settings) {
  settings.set_runs(0);
  settings.clear_plans_of_build_options();
  return settings;
}

}  // namespace

TrialRunner::TrialRunner(const TaskContext& context, TaskBuilds& builds,
                         StepKernels steps,
                         IdlePool<CheckerProcess>& idle_checkers)
    : in_(context),
      builds_(builds),
      steps_(std::move(steps)),
      checker_(ProgramToSimulate(context.programs[program()]), context.limits,
               idle_checkers, context.read_data) {}

StatusOr<std::optional<Ending>> TrialRunner::Admit() {
  for (size_t i = 0; i < steps_.size() && !is_admitted_; ++i) {
    ASSIGN_OR_RETURN(const Build build, builds_.Ensure(steps_[i].program));
    std::optional<Ending> refusal =
        AdmitStep(steps_[i], build, v1::INPUTS_AUTO, false);
    if (!refusal) continue;
    if (steps_.size() > 1)
      refusal->detail =
          fmt::format("step {} ({}): {}", i, steps_[i].name, refusal->detail);
    if (steps_[i].name.empty() && refusal->outcome == v1::NO_KERNELS &&
        !build.report.kernels().empty())
      return Ending{
          v1::UNSUPPORTED_ARGUMENTS,
          "the device builds it, but the front end cannot read its signature"};
    return refusal;
  }
  is_admitted_ = true;
  return std::nullopt;
}

StatusOr<worker::Planned> TrialRunner::Plan(const v1::DriveSettings& settings,
                                            const v1::DynamicParams& size) {
  ASSIGN_OR_RETURN(worker::PlanRequest request,
                   PlanRequestFor(in_.programs, steps_, settings, in_.limits));
  *request.mutable_size() = size;
  ASSIGN_OR_RETURN(const std::optional<worker::Planned> planned,
                   FindPlan(in_.programs, {}, request, Untimed(settings),
                            checker_, in_.machine, in_.stop));
  return planned.value();
}

StatusOr<v1::Result> TrialRunner::Drive(
    int64_t seed,
    const google::protobuf::RepeatedPtrField<worker::Planned>& stored) {
  v1::DriveSettings settings = Untimed(in_.settings);
  settings.set_seed(seed);
  KernelTask kernel = in_.programs[program()].kernels.at(0);
  for (const worker::Planned& planned : stored) {
    if (planned.plan().seed() == seed)
      kernel.plans[PlanKey(SizeName(kernel.sizes.at(0)),
                           planned.plan().dialect())] = planned;
  }
  v1::Result result;
  const FindingSink keep = [&](Findings findings) {
    if (!findings.results.empty())
      result = std::move(findings.results.front().result);
    return OkStatus();
  };
  const TaskContext context = in_.With(settings);
  LaunchQueue queue(context, builds_, keep);
  ASSIGN_OR_RETURN(const Build build, builds_.Ensure(program()));
  RETURN_IF_ERROR(ProgramRun(context, builds_, program(), queue, checker_)
                      .RunKernel(kernel, build));
  RETURN_IF_ERROR(queue.Flush());
  if (!queue.left_pending().empty())
    return Unavailable("{}", queue.left_pending().front());
  return result;
}

StatusOr<Ending> TrialRunner::Observe(const worker::Planned& planned) {
  if (const std::optional<Ending> refusal = Refuse(planned.plan()))
    return *refusal;
  v1::DriveSettings settings = Untimed(in_.settings);
  // Nothing has simulated the plan's second set of inputs, so it is not run.
  settings.set_inputs(v1::INPUTS_CAPTURED);
  const TaskContext context = in_.With(settings);
  PendingLaunch launch{steps_};
  *launch.result.mutable_plan() = planned.plan();
  launch.result.set_timing(v1::TIMING_TRANSFERS);
  RecordCheck(launch.result);
  const worker::PlanRequest request =
      RequestToSimulate(in_, steps_.front(), StepOf(planned.plan(), 0));
  RETURN_IF_ERROR(LaunchRunner(context, builds_)
                      .Judge(launch, {request, planned, checker_, true}));
  if (launch.is_starved)
    return Unavailable("it is out of memory: {}", launch.ending.detail);
  return launch.ending;
}

StatusOr<Replay> TrialRunner::Run(const v1::LaunchPlan& plan, uint64_t jitter) {
  ASSIGN_OR_RETURN(std::optional<Ending> refusal, Admit());
  if (!refusal) refusal = Refuse(plan);
  if (refusal) return Replay{refusal};
  return RunForOutput(in_, builds_, {program(), plan, jitter});
}

std::optional<Ending> TrialRunner::Refuse(const v1::LaunchPlan& plan) const {
  return RefusePlan(plan, BuiltKernelsOf(steps_), in_.device, in_.limits);
}

}  // namespace clharvest
