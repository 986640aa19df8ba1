#include "server/drive_job.h"

#include <algorithm>
#include <thread>

#include "base/parallel_for.h"
#include "base/pause.h"
#include "base/strings.h"
#include "db/drive_jobs.h"
#include "db/kernel_selection.h"
#include "server/batch_run.h"
#include "server/event_queue.h"
#include "server/job_settings.h"
#include "server/work_survey.h"

namespace clharvest {
namespace {

// Enough to share the cost of a build. More slow PoCL's code generation.
constexpr int64_t kLargestBatch = 24;
// A job with no more kernels does not queue behind campaigns.
constexpr int64_t kMostExpressKernels = 8;
constexpr std::chrono::milliseconds kPollInterval(100);

class DriveJob {
 public:
  DriveJob(Resources& resources, Store& store, JobSetup setup,
           v1::DriveRequest request, std::shared_ptr<Claimant> owner)
      : setup_(std::move(setup)),
        request_(std::move(request)),
        owner_(std::move(owner)),
        job_{resources, store, setup_, stop_.get_token()} {
    *request_.mutable_settings() = setup_.settings;
  }

  // Counts the work and, if there is any, records the job. `claimed` is a job
  // that this owns already.
  StatusOr<v1::JobStarted> Start(std::optional<int64_t> claimed) {
    v1::JobStarted started;
    std::optional<int64_t> unfinished = claimed;
    RETURN_IF_ERROR(job_.store.Read([&](Connection& connection) {
      if (!claimed) unfinished = FindUnfinishedJob(connection, request_);
      return CountWork(connection, unfinished.value_or(0), started);
    }));
    const int64_t pending = started.pending_launches();
    if (request_.dry_run() || (pending == 0 && !unfinished)) return started;
    RETURN_IF_ERROR(job_.store.Write([&](Connection& connection) {
      // Another process may have been quicker.
      if (!claimed) unfinished = FindUnfinishedJob(connection, request_);
      const int64_t id =
          unfinished ? *unfinished : AddDriveJob(connection, request_);
      if (!claimed)
        ClaimJob(connection, id, *owner_, job_.resources.is_server());
      SetPendingLaunches(connection, id, pending);
      if (pending == 0) ReleaseJob(connection, id, *owner_, OkStatus());
      if (pending != 0) job_.id = id;
      return OkStatus();
    }));
    if (job_.id != 0) started.set_job_id(job_.id);
    started.set_resumed(job_.id != 0 && unfinished);
    return started;
  }

  // `events` is null for a detached job.
  Status Run(EventQueue* events, const std::stop_token& stop) {
    const std::stop_callback forward(stop, [&] { stop_.request_stop(); });
    job_.send = [&](v1::JobEvent event) {
      if (events != nullptr) events->Push(std::move(event));
    };
    Status status;
    {
      const std::jthread watch(
          [&](const std::stop_token& done) { WatchForCancel(done); });
      const int workers = setup_.settings.workers();
      status = ParallelFor(static_cast<size_t>(workers), workers, [&](size_t) {
        const Status worked = Work(events);
        if (!worked.ok()) failed_ = true;
        return worked;
      });
    }
    for (const auto& [name, failure] : job_.device_failures)
      status.Update(failure);
    if (job_.id != 0) {
      const bool interrupted =
          absl::IsCancelled(status) && job_.resources.shutting_down();
      status.Update(job_.store.Write([&](Connection& connection) {
        ReleaseJob(connection, job_.id, *owner_,
                   interrupted ? std::nullopt : std::optional(status));
        return OkStatus();
      }));
    }
    if (status.ok()) job_.send(job_.tally.Finished());
    return status;
  }

 private:
  Status CountWork(Connection& connection, int64_t job_id,
                   v1::JobStarted& started) {
    const v1::DriveSettings& settings = setup_.settings;
    ASSIGN_OR_RETURN(
        KernelSet selected,
        SelectKernels(connection, request_.selection(), settings.seed()));
    if (settings.has_launch()) {
      ASSIGN_OR_RETURN(
          selected, KernelsForLaunch(connection, selected, settings.launch()));
    }
    for (const SelectedDevice& device : setup_.devices) {
      job_.devices.emplace_back(device, settings, job_id);
      *started.add_devices() = device.device;
    }
    const Survey survey = SurveyWork(connection, selected, job_.devices);
    started.set_kernels(selected.size());
    started.set_pending_launches(survey.pending_launches);
    started.set_stored_launches(survey.all_launches - survey.pending_launches -
                                survey.skipped_launches);
    started.mutable_warnings()->Add(setup_.catalog.warnings.begin(),
                                    setup_.catalog.warnings.end());
    job_.tally.AddPending(survey.pending_launches);
    job_.tally.AddSkipped(survey.skipped_launches);
    job_.include_stored = request_.include_stored() && !request_.detach();
    job_.lane = survey.kernels.size() <= kMostExpressKernels
                    ? &job_.resources.express()
                    : &job_.resources.driving();
    to_visit_ = job_.include_stored ? selected : survey.kernels;
    unvisited_ = to_visit_.size();
    return OkStatus();
  }

  Status Work(EventQueue* events) {
    while (!failed_) {
      if (events != nullptr) events->WaitForRoom(job_.stop);
      ASSIGN_OR_RETURN(Batch batch, NextBatch());
      if (batch.empty()) break;
      RETURN_IF_ERROR(RunBatch(job_, std::move(batch)));
    }
    return OkStatus();
  }

  // Empty at the end.
  StatusOr<Batch> NextBatch() {
    const std::scoped_lock lock(job_.mutex);
    Batch batch;
    if (job_.device_failures.size() == job_.devices.size()) return batch;
    // Batches shrink at the end so that the workers finish together, and in a
    // sweep so that other jobs get their turn.
    const int64_t workers = setup_.settings.workers();
    const int64_t most =
        std::min((unvisited_ + workers - 1) / workers,
                 setup_.settings.dynamic_params_size() > 4 ? kLargestBatch / 4
                                                           : kLargestBatch);
    RETURN_IF_ERROR(job_.store.Read([&](Connection& connection) {
      while (const std::optional<int64_t> kernel =
                 to_visit_.After(last_visited_)) {
        if (const std::optional<int64_t> program =
                ProgramOf(connection, *kernel)) {
          if (std::ssize(batch) >= most && !batch.contains(*program)) break;
          batch[*program].insert(*kernel);
        }
        last_visited_ = *kernel;
        --unvisited_;
      }
      return OkStatus();
    }));
    return batch;
  }

  // Any process may cancel the job, by changing its row.
  void WatchForCancel(const std::stop_token& done) {
    while (job_.id != 0 && Pause(kPollInterval, done)) {
      job_.store
          .Read([&](Connection& connection) {
            if (!OwnsJob(connection, job_.id, *owner_)) stop_.request_stop();
            return OkStatus();
          })
          .IgnoreError();
    }
  }

  JobSetup setup_;
  v1::DriveRequest request_;
  std::shared_ptr<Claimant> owner_;
  std::stop_source stop_;
  JobState job_;
  std::atomic<bool> failed_ = false;
  // Guarded by the job's mutex.
  KernelSet to_visit_;
  int64_t last_visited_ = 0;
  int64_t unvisited_ = 0;
};

Status Resume(Resources& resources, Store& store, int64_t id,
              const std::shared_ptr<Claimant>& owner,
              const std::stop_token& stop) {
  v1::DriveRequest request;
  RETURN_IF_ERROR(store.Read([&](Connection& connection) -> Status {
    ASSIGN_OR_RETURN(request, LoadJobRequest(connection, id));
    return OkStatus();
  }));
  request.set_detach(true);
  ASSIGN_OR_RETURN(JobSetup setup,
                   SetUpJob(resources, request.settings(), stop));
  DriveJob job(resources, store, std::move(setup), request, owner);
  RETURN_IF_ERROR(job.Start(id).status());
  return job.Run(nullptr, stop);
}

}  // namespace

StatusOr<JobSetup> SetUpJob(Resources& resources,
                            const v1::DriveSettings& settings,
                            const std::stop_token& stop) {
  JobSetup setup;
  ASSIGN_OR_RETURN(
      setup.settings,
      CompleteSettings(settings, resources.limits(), resources.workers()));
  ASSIGN_OR_RETURN(setup.catalog, resources.driver().Devices(stop));
  auto devices =
      SelectDevices(setup.catalog.devices,
                    {settings.devices().begin(), settings.devices().end()});
  if (!devices.ok()) {
    std::vector<std::string> lines = setup.catalog.warnings;
    lines.insert(lines.begin(), MessageOf(devices.status()));
    return Status(devices.status().code(), Join(lines, "\n"));
  }
  setup.devices = *std::move(devices);
  return setup;
}

Status RunDriveJob(Resources& resources, Store& store, const JobSetup& setup,
                   const v1::DriveRequest& request, const EventSink& send,
                   std::stop_source& stop) {
  const auto job = std::make_shared<DriveJob>(resources, store, setup, request,
                                              std::make_shared<Claimant>());
  v1::JobEvent started;
  ASSIGN_OR_RETURN(*started.mutable_started(), job->Start(std::nullopt));
  if (request.detach() && started.started().has_job_id()) {
    // Its row holds its failure.
    resources.background().Start([job](const std::stop_token& shutdown) {
      job->Run(nullptr, shutdown).IgnoreError();
    });
  }
  if (!send(started)) stop.request_stop();
  if (request.dry_run() || request.detach()) return OkStatus();

  Status status;
  EventQueue events;
  std::jthread runner([&] {
    status = job->Run(&events, stop.get_token());
    events.Close();
  });
  while (const std::optional<v1::JobEvent> event = events.Pop()) {
    if (!send(*event)) stop.request_stop();
  }
  runner.join();
  return status;
}

Status ResumeJobs(Resources& resources, Store& store) {
  std::map<int64_t, std::shared_ptr<Claimant>> claims;
  // Reading first leaves a database that cannot be written fit to serve.
  RETURN_IF_ERROR(store.Read([&](Connection& connection) {
    for (const int64_t id : FindServersJobs(connection)) claims[id];
    return OkStatus();
  }));
  if (claims.empty()) return OkStatus();
  RETURN_IF_ERROR(store.Write([&](Connection& connection) {
    claims.clear();
    for (const int64_t id : FindServersJobs(connection)) {
      ClaimJob(connection, id, *(claims[id] = std::make_shared<Claimant>()),
               true);
    }
    return OkStatus();
  }));
  for (const auto& claim : claims) {
    resources.background().Start(
        [&resources, &store, claim](const std::stop_token& shutdown) {
          const Status status =
              Resume(resources, store, claim.first, claim.second, shutdown);
          if (status.ok() || absl::IsCancelled(status)) return;
          store
              .Write([&](Connection& connection) {
                ReleaseJob(connection, claim.first, *claim.second, status);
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
    if (!Pause(kPollInterval, stop)) return Cancelled("the client has gone");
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
