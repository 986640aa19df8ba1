#include "server/jobs/task_steps.h"

#include "db/jobs/resumable_jobs.h"
#include "db/results/verdicts.h"
#include "driver/sources/merged_program.h"

namespace clharvest {

StatusOr<TaskReport> RunTaskHere(FrontEnd& front_end, Driver& driver,
                                 const Target& target, Task task,
                                 const FindingSink& sink,
                                 const std::stop_token& stop) {
  const bool merges =
      (task.purpose == worker::DRIVE || task.purpose == worker::MEASURE) &&
      task.programs.size() > 1 && !HasSequence(task) &&
      TakesMergedBuilds(target.device) && !task.settings.single_builds() &&
      HasFrontEnd();
  for (ProgramTask& program : task.programs) {
    if (!merges || !IsWorthMerging(program.program)) continue;
    ASSIGN_OR_RETURN(const worker::Analysis analysis,
                     front_end.Analyze(program.program, stop, true));
    if (analysis.has_own_names()) program.own_names = analysis.own_names();
  }
  return driver.Run(target, std::move(task), sink, stop);
}

Committed CommitFindings(Connection& connection, int64_t job_id,
                         Findings findings, bool for_one_host) {
  Committed committed;
  int64_t settled = 0;
  for (Finding& finding : findings.results) {
    finding.result.set_job_id(job_id);
    std::optional<StoredResult> row = StoreResult(
        connection, std::move(finding.result), finding.samples, for_one_host);
    if (row && !row->is_new && row->result.job_id() == job_id) continue;
    settled += finding.launches;
    if (row) committed.results.push_back({*std::move(row), finding.launches});
  }
  for (v1::JudgedCandidate& judged : findings.verdicts) {
    v1::CandidateVerdict& verdict = *judged.mutable_verdict();
    verdict.set_job_id(job_id);
    if (!IsVerdictWanted(connection, verdict)) continue;
    verdict = LoadVerdict(connection, StoreVerdict(connection, verdict));
    committed.verdicts.push_back(std::move(judged));
    ++settled;
  }
  AddProgress(connection, job_id, settled, 0);
  return committed;
}

}  // namespace clharvest
