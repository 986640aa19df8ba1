#include "server/jobs/stored_jobs.h"

#include "base/strings.h"
#include "base/threads/pause.h"
#include "server/driving/drive_job.h"
#include "server/judging/check_job.h"
#include "server/tuning/tune_job.h"

namespace clharvest {
namespace {

StatusOr<std::shared_ptr<Job>> LoadAsDetached(Resources& resources,
                                              Store& store, int64_t id,
                                              const std::stop_token& stop) {
  JobRequest request;
  RETURN_IF_ERROR(store.Read([&](Connection& connection) -> Status {
    ASSIGN_OR_RETURN(request, LoadJobRequest(connection, id));
    return OkStatus();
  }));
  if (auto* check = std::get_if<v1::CheckRequest>(&request)) {
    ASSIGN_OR_RETURN(JobSetup setup,
                     SetUpJob(resources, check->settings(), stop));
    return MakeCheckJob(resources, store, std::move(setup), std::move(*check));
  }
  if (auto* tunings = std::get_if<worker::Tunings>(&request)) {
    ASSIGN_OR_RETURN(JobSetup setup,
                     SetUpJob(resources, tunings->settings(), stop));
    return MakeTuneJob(resources, store, std::move(setup), std::move(*tunings));
  }
  auto& drive = std::get<v1::DriveRequest>(request);
  drive.set_detach(true);
  ASSIGN_OR_RETURN(JobSetup setup, SetUpJob(resources, drive.settings(), stop));
  return MakeDriveJob(resources, store, std::move(setup), std::move(drive));
}

Status ResumeJob(Resources& resources, Store& store, int64_t id,
                 const std::shared_ptr<JobOwner>& owner,
                 const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const std::shared_ptr<Job> job,
                   LoadAsDetached(resources, store, id, stop));
  RETURN_IF_ERROR(job->Resume(id, owner));
  return job->id() == 0 ? OkStatus() : job->Run(nullptr, stop);
}

}  // namespace

Status ResumeJobs(Resources& resources, Store& store) {
  std::map<int64_t, std::shared_ptr<JobOwner>> owners;
  // Reading first leaves a database that cannot be written fit to serve.
  RETURN_IF_ERROR(store.Read([&](Connection& connection) {
    for (const int64_t id : FindServersJobs(connection)) owners[id];
    return OkStatus();
  }));
  if (owners.empty()) return OkStatus();
  RETURN_IF_ERROR(store.Write([&](Connection& connection) {
    owners.clear();
    for (const int64_t id : FindServersJobs(connection)) {
      TakeOverJob(connection, id, *(owners[id] = std::make_shared<JobOwner>()),
                  true);
    }
    return OkStatus();
  }));
  for (const auto& owned : owners) {
    resources.background().Start(
        [&resources, &store, owned](const std::stop_token& shutdown) {
          const Status status =
              ResumeJob(resources, store, owned.first, owned.second, shutdown);
          if (status.ok() || absl::IsCancelled(status)) return;
          store
              .Write([&](Connection& connection) {
                ReleaseJob(connection, owned.first, *owned.second, status);
                return OkStatus();
              })
              .IgnoreError();
        });
  }
  return OkStatus();
}

Status FollowJob(Store& store, int64_t id, const EventSink& send,
                 const std::stop_token& stop) {
  JobTally tally;
  v1::Job job;
  for (int64_t last = 0;;) {
    const bool first = job.id() == 0;
    std::vector<v1::Result> results;
    std::vector<v1::CandidateVerdict> verdicts;
    RETURN_IF_ERROR(store.Read([&](Connection& connection) -> Status {
      ASSIGN_OR_RETURN(job, LoadJob(connection, id));
      results = LoadJobResults(connection, id, last);
      verdicts = LoadJobVerdicts(connection, id, last);
      return OkStatus();
    }));
    v1::JobEvent event;
    event.mutable_started()->set_job_id(id);
    event.mutable_started()->set_pending_launches(job.total_launches());
    event.mutable_started()->set_kind(job.kind());
    if (first) send(event);
    for (v1::CandidateVerdict& verdict : verdicts) {
      last = verdict.id();
      if (!send(VerdictEvent(std::move(verdict))))
        return Cancelled("the client has gone");
    }
    for (v1::Result& result : results) {
      last = result.id();
      event = tally.Count(std::move(result), true, 0);
      event.mutable_result()->set_finished_launches(job.finished_launches());
      event.mutable_result()->set_total_launches(job.total_launches());
      if (!send(event)) return Cancelled("the client has gone");
    }
    if (!results.empty() || !verdicts.empty()) continue;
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
