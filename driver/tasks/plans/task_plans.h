// Finding the plan for one launch of a task: the stored plan if the task brings
// one that suits, and otherwise a new one from the checker. No device is
// needed.
#pragma once

#include <optional>
#include <stop_token>

#include "base/process/machine.h"
#include "driver/checker_client.h"
#include "driver/task.h"
#include "driver/tasks/step_kernels.h"

namespace clharvest {

// Returns the request for a launch's plans, which lacks only the size. Every
// step must have a signature. Fails if the launch in `settings` does not suit
// those.
StatusOr<worker::PlanRequest> PlanRequestFor(
    const std::vector<ProgramTask>& programs, const StepKernels& steps,
    const v1::DriveSettings& settings, const Limits& limits);

// Returns the plan for `request`, with the content of its data. Returns nothing
// if the settings ask for the plan of other build options, and that plan is not
// known to be valid for this program.
StatusOr<std::optional<worker::Planned>> FindPlan(
    const std::vector<ProgramTask>& programs, const KernelTask& kernel,
    const worker::PlanRequest& request, const v1::DriveSettings& settings,
    CheckerClient& checker, Machine& machine, const std::stop_token& stop);

// Whether some launch of the task has no plan yet that a checker has seen.
bool LacksPlans(const Task& task);

// Does a task whose purpose is PLAN. It goes by the front end's signatures, and
// passes over the kernels that have none.
StatusOr<TaskReport> RunPlanTask(const Task& task, const Limits& limits,
                                 Machine& machine,
                                 IdlePool<CheckerProcess>& idle_checkers,
                                 const std::stop_token& stop);

}  // namespace clharvest
