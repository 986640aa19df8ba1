#include "server/jobs/executor.h"

#include "server/fleet/fleet.h"

namespace clharvest {

StatusOr<TaskReport> Executor::Run(const SelectedDevice& device, Task task,
                                   const CommittedSink& sink) const {
  ASSIGN_OR_RETURN(TaskReport report, Dispatch(device, std::move(task), sink));
  if (report.refusal_code() == 0) return report;
  return Status(static_cast<absl::StatusCode>(report.refusal_code()),
                report.refusal());
}

StatusOr<TaskReport> Executor::Dispatch(const SelectedDevice& device, Task task,
                                        const CommittedSink& sink) const {
  if (Fleet* fleet = resources.fleet())
    return fleet->Run(device, task, job_id, sink, stop);
  const auto commit = [&](Findings findings) -> Status {
    Committed rows;
    RETURN_IF_ERROR(store.Write([&](Connection& connection) {
      rows = CommitFindings(connection, job_id, std::move(findings),
                            device.on_this_host);
      return OkStatus();
    }));
    sink(rows);
    return OkStatus();
  };
  return RunTaskHere(resources.front_end(), resources.driver(),
                     catalog.TargetOf(device.device), std::move(task), commit,
                     stop);
}

}  // namespace clharvest
