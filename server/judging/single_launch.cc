#include "server/judging/single_launch.h"

#include "db/kernels/kernels.h"
#include "db/results/launch_plans.h"
#include "driver/judging/borrowed_launch.h"
#include "driver/judging/soundness.h"
#include "model/launch/launch_spec.h"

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
                        result.plan()};
  RETURN_IF_ERROR(store.Read([&](Connection& connection) {
    LoadPlanData(connection, planned.plan);
    return OkStatus();
  }));
  return planned;
}

bool HasOutput(v1::Outcome outcome) {
  return outcome == v1::PASS || outcome == v1::INPUT_INSENSITIVE ||
         outcome == v1::NO_OUTPUT;
}

StatusOr<LaunchRun> Launcher::Run(const StoredKernel& kernel,
                                  const v1::LaunchSpec& spec,
                                  const v1::DynamicParams& size,
                                  int64_t seed) const {
  return RunAs(settings_.inputs(), kernel, spec, size, seed);
}

StatusOr<LaunchRun> Launcher::RunOn(const v1::LaunchPlan& plan,
                                    const StoredKernel& kernel,
                                    const v1::LaunchSpec& own) const {
  // Without a signature, it is offered to the device for its build log.
  v1::LaunchSpec spec;
  *spec.mutable_global_shape() = plan.global_shape();
  if (kernel.kernel.has_signature()) {
    ASSIGN_OR_RETURN(spec, BorrowLaunch(plan, kernel.kernel.signature(), own));
  }
  ASSIGN_OR_RETURN(const v1::DynamicParams size, SizeOfSpec(spec));
  ASSIGN_OR_RETURN(LaunchRun run,
                   RunAs(v1::INPUTS_AUTO, kernel, spec, size, plan.seed()));
  if (HasOutput(run.result.outcome()) && !SameInputs(plan, run.result.plan())) {
    return InvalidArgument(
        "as this device builds it, it does not take the reference's arguments");
  }
  return run;
}

StatusOr<Replay> Launcher::RunAgain(
    const std::vector<const PlannedKernel*>& kernels) const {
  ASSIGN_OR_RETURN(const auto pass, resources_.express().Enter(stop_));
  return resources_.driver().RunAgain(target_, kernels, settings_, stop_);
}

StatusOr<LaunchRun> Launcher::RunAs(v1::Inputs inputs,
                                    const StoredKernel& kernel,
                                    const v1::LaunchSpec& spec,
                                    const v1::DynamicParams& size,
                                    int64_t seed) const {
  const v1::Kernel& row = kernel.kernel;
  Task task{
      {{kernel.program,
        std::nullopt,
        {{row.id(),
          row.kernel_name(),
          row.has_signature() ? std::optional(row.signature()) : std::nullopt,
          {size}}}}},
      settings_};
  *task.settings.mutable_launch() = spec;
  task.settings.set_inputs(inputs);
  task.settings.set_seed(seed);
  task.settings.set_runs(1);
  LaunchRun run;
  v1::Result& result = run.result;
  // It stands if the device builds a program whose kernels have no names here.
  result.set_outcome(v1::UNSUPPORTED_ARGUMENTS);
  result.set_detail(
      "the device builds it, but the front end cannot read its signature");
  {
    ASSIGN_OR_RETURN(const auto pass, resources_.express().Enter(stop_));
    const auto keep = [&](const std::vector<Finding>& findings) {
      for (const Finding& finding : findings) result = finding.result;
      return OkStatus();
    };
    RETURN_IF_ERROR(
        resources_.driver().Run(target_, task, keep, stop_).status());
  }
  if (!HasOutput(result.outcome())) return run;
  const PlannedKernel planned{kernel.program, row.kernel_name(), result.plan()};
  ASSIGN_OR_RETURN(Replay replay, RunAgain({&planned}));
  if (replay.failure) {
    result.set_outcome(replay.failure->outcome);
    result.set_detail(replay.failure->detail);
  }
  run.output = std::move(replay.output);
  return run;
}

}  // namespace clharvest
