#include "server/jobs/executor.h"

#include <algorithm>

#include "db/results/data_files.h"
#include "driver/tasks/plans/task_dialects.h"
#include "driver/tasks/plans/task_plans.h"
#include "server/fleet/fleet.h"
#include "server/jobs/unfinished_task.h"

namespace clharvest {
namespace {

// Returns an empty report if no machine has the checker.
StatusOr<TaskReport> PlanInFleet(Fleet& fleet, const Task& task,
                                 const std::stop_token& stop) {
  while (const std::optional<SelectedDevice> device =
             fleet.roster().DeviceBesideChecker()) {
    // The task is in that machine's own queue, so it must not wait there once
    // the machine has gone.
    std::stop_source given_up;
    const std::stop_callback forward(stop, [&] { given_up.request_stop(); });
    const auto watch = [&](const Committed& /*none*/) {
      if (fleet.Capacity(*device) == 0) given_up.request_stop();
    };
    StatusOr<TaskReport> report =
        fleet.Run(*device, task, 0, watch, given_up.get_token());
    if (stop.stop_requested() || !absl::IsCancelled(report.status()))
      return report;
  }
  return TaskReport();
}

StatusOr<TaskReport> PlanOnServer(Resources& resources, Task task,
                                  const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const auto pass, resources.driving().Enter(stop));
  return resources.driver().Run({}, std::move(task), {}, stop);
}

}  // namespace

Status Executor::SupplyPlans(const SelectedDevice& device, Task& task) const {
  Fleet* fleet = resources.fleet();
  if (fleet == nullptr || !fleet->roster().MayLackChecker(device) ||
      !LacksPlans(task))
    return OkStatus();
  Task planning{
      task.programs, task.settings, worker::PLAN, {}, StoredPieces(store)};
  if (std::ranges::any_of(task.programs, [](const ProgramTask& program) {
        return !TestedMacros(program.program).empty();
      })) {
    ASSIGN_OR_RETURN(
        const TaskReport seen,
        Complete(device, {task.programs, task.settings, worker::DIALECTS},
                 [](const Committed&) {}));
    TakeDialects(seen, planning.programs);
  }
  ASSIGN_OR_RETURN(const TaskReport report,
                   HasChecker()
                       ? PlanOnServer(resources, std::move(planning), stop)
                       : PlanInFleet(*fleet, planning, stop));
  for (ProgramTask& program : task.programs) {
    for (KernelTask& kernel : program.kernels) {
      for (const worker::MadePlan& made : report.plans()) {
        if (made.kernel_id() == kernel.id)
          kernel.plans[PlanKey(made.requested_size(),
                               made.planned().plan().dialect())] =
              made.planned();
      }
    }
  }
  return OkStatus();
}

StatusOr<TaskReport> Executor::Run(const SelectedDevice& device, Task task,
                                   const CommittedSink& sink) const {
  if (task.purpose == worker::DRIVE || task.purpose == worker::MEASURE)
    RETURN_IF_ERROR(SupplyPlans(device, task));
  ASSIGN_OR_RETURN(TaskReport report, Complete(device, std::move(task), sink));
  if (report.refusal_code() == 0) return report;
  return Status(static_cast<absl::StatusCode>(report.refusal_code()),
                report.refusal());
}

StatusOr<TaskReport> Executor::Complete(const SelectedDevice& device, Task task,
                                        const CommittedSink& sink) const {
  UnfinishedTask unfinished(std::move(task));
  const auto follow = [&](const Committed& rows) {
    unfinished.Note(rows);
    sink(rows);
  };
  while (true) {
    const int64_t skipped_before = unfinished.skipped();
    ASSIGN_OR_RETURN(TaskReport report,
                     Dispatch(device, unfinished.rest(), follow));
    report.set_skipped(report.skipped() + skipped_before);
    if (!report.interrupted()) return report;
  }
}

StatusOr<TaskReport> Executor::Dispatch(const SelectedDevice& device, Task task,
                                        const CommittedSink& sink) const {
  if (Fleet* fleet = resources.fleet())
    return fleet->Run(device, task, job_id, sink, stop);
  task.read_data = StoredPieces(store);
  const auto commit = [&](Findings findings) -> Status {
    Committed rows{.activity = findings.activity};
    if (!rows.activity)
      RETURN_IF_ERROR(store.Write([&](Connection& connection) {
        rows = CommitFindings(connection, job_id, std::move(findings),
                              device.on_this_host);
        return OkStatus();
      }));
    sink(rows);
    return OkStatus();
  };
  return RunTaskHere(resources.front_end(), resources.driver(),
                     catalog.TargetOf(device), std::move(task), commit, stop);
}

}  // namespace clharvest
