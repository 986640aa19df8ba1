#include "base/strings.h"
#include "base/threads/pause.h"
#include "db/jobs/resumable_jobs.h"
#include "server/jobs/drive_job.h"
#include "server/jobs/job_tally.h"

namespace clharvest {

Status FollowJob(Store& store, int64_t id, const EventSink& send,
                 const std::stop_token& stop) {
  JobTally tally;
  v1::Job job;
  for (int64_t last = 0;;) {
    const bool first = job.id() == 0;
    std::vector<v1::Result> results;
    RETURN_IF_ERROR(store.Read([&](Connection& connection) -> Status {
      ASSIGN_OR_RETURN(job, LoadJob(connection, id));
      results = LoadJobResults(connection, id, last);
      return OkStatus();
    }));
    v1::JobEvent event;
    event.mutable_started()->set_job_id(id);
    event.mutable_started()->set_pending_launches(job.total_launches());
    if (first) send(event);
    for (v1::Result& result : results) {
      last = result.id();
      event = tally.Count(std::move(result), true, 0);
      event.mutable_result()->set_finished_launches(job.finished_launches());
      event.mutable_result()->set_total_launches(job.total_launches());
      if (!send(event)) return Cancelled("the client has gone");
    }
    if (!results.empty()) continue;
    if (job.state() != v1::Job::RUNNING) break;
    if (!Pause(std::chrono::milliseconds(100), stop))
      return Cancelled("the client has gone");
  }
  if (job.state() == v1::Job::FAILED) {
    return FailedPrecondition("job {} failed: {}", id, job.message());
  }
  if (job.state() != v1::Job::DONE) {
    return FailedPrecondition("job {} was {}", id,
                              Lowercase(v1::Job::State_Name(job.state())));
  }
  send(tally.Finished());
  return OkStatus();
}

}  // namespace clharvest
