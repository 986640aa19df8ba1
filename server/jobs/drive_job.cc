#include "server/jobs/drive_job.h"

#include <algorithm>
#include <thread>

#include "base/strings.h"
#include "base/threads/parallel_for.h"
#include "base/threads/pause.h"
#include "db/jobs/resumable_jobs.h"
#include "db/kernels/kernel_selection.h"
#include "db/results/stored_plans.h"
#include "driver/planner/planner.h"
#include "server/fleet/fleet.h"
#include "server/jobs/batch_run.h"
#include "server/jobs/event_queue.h"
#include "server/jobs/job_settings.h"
#include "server/jobs/work_survey.h"

namespace clharvest {
namespace {

// Enough to share the cost of a build. More slow PoCL's code generation.
constexpr int64_t kLargestBatch = 24;
// A job with no more kernels does not queue behind campaigns.
constexpr int64_t kMostExpressKernels = 8;
constexpr std::chrono::milliseconds kPollInterval(100);

// How far some devices have come through the job's kernels. Guarded by the
// job's mutex.
struct Cursor {
  std::span<const DeviceWork> devices;
  int64_t unvisited = 0;
  int64_t last_visited = 0;
};

class DriveJob {
 public:
  DriveJob(Resources& resources, Store& store, JobSetup setup,
           v1::DriveRequest request, std::shared_ptr<JobOwner> owner)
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
    // From the survey's snapshot. A fleet's answers to an earlier server go on
    // arriving, and turn pending launches into finished ones.
    v1::Job surveyed;
    RETURN_IF_ERROR(job_.store.Read([&](Connection& connection) -> Status {
      if (!claimed) unfinished = FindUnfinishedJob(connection, request_);
      if (unfinished) {
        ASSIGN_OR_RETURN(surveyed, LoadJob(connection, *unfinished));
      }
      return CountWork(connection, unfinished.value_or(0), started);
    }));
    const int64_t pending = started.pending_launches();
    if (request_.dry_run() || (pending == 0 && !unfinished)) return started;
    RETURN_IF_ERROR(job_.store.Write([&](Connection& connection) {
      if (!claimed && pending > 0)
        RETURN_IF_ERROR(
            CheckRoomForJob(connection, pending, job_.resources.limits()));
      // Another process may have been quicker.
      if (!claimed) unfinished = FindUnfinishedJob(connection, request_);
      const int64_t id =
          unfinished ? *unfinished : AddDriveJob(connection, request_);
      if (!claimed)
        TakeOverJob(connection, id, *owner_, job_.resources.is_server());
      if (surveyed.id() != id) surveyed = LoadJob(connection, id).value();
      SetTotalLaunches(connection, id, surveyed.finished_launches() + pending);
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
    {
      const std::jthread watch(
          [&](const std::stop_token& done) { Watch(done); });
      // In a fleet each device has its own pace.
      const size_t threads =
          fleet() == nullptr ? static_cast<size_t>(setup_.settings.workers())
                             : cursors_.size();
      ParallelFor(threads, static_cast<int>(threads), [&](size_t i) {
        TakeStep([&] { return Work(cursors_[i % cursors_.size()], events); });
        return OkStatus();
      }).IgnoreError();
    }
    Status status = failure_;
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
      job_.devices.emplace_back(device, settings, job_.resources.limits(),
                                job_id);
      *started.add_devices() = device.device;
    }
    const Survey survey = SurveyWork(connection, selected, job_.devices);
    started.set_kernels(selected.size());
    if (request_.dry_run())
      started.set_older_plans(
          CountOlderPlans(connection, selected, kPlannerVersion));
    started.set_pending_launches(survey.pending_launches);
    started.set_stored_launches(survey.all_launches - survey.pending_launches -
                                survey.skipped_launches);
    started.mutable_warnings()->Add(setup_.catalog.warnings.begin(),
                                    setup_.catalog.warnings.end());
    job_.tally.AddPending(survey.pending_launches);
    job_.tally.AddSkipped(survey.skipped_launches);
    job_.include_stored = request_.include_stored() && !request_.detach();
    express_ = survey.kernels.size() <= kMostExpressKernels;
    to_visit_ = job_.include_stored ? selected : survey.kernels;
    if (fleet() == nullptr) {
      job_.lane =
          express_ ? &job_.resources.express() : &job_.resources.driving();
      cursors_.push_back({job_.devices, to_visit_.size()});
      return OkStatus();
    }
    for (const DeviceWork& work : job_.devices)
      cursors_.push_back({{&work, 1}, to_visit_.size()});
    if (const std::string absent = Absences();
        !absent.empty() && survey.pending_launches > 0)
      started.add_warnings("the job " + absent);
    return OkStatus();
  }

  Fleet* fleet() const { return job_.resources.fleet(); }

  // The first step that fails ends the job.
  void TakeStep(const std::function<Status()>& step) {
    const Status status = Guarded(step);
    const std::scoped_lock lock(job_.mutex);
    failure_.Update(status);
    failed_ = !failure_.ok();
  }

  Status Work(Cursor& cursor, EventQueue* events) {
    // Each waits for one task of the fleet.
    Background waiters;
    while (!failed_) {
      if (events != nullptr) events->WaitForRoom(job_.stop);
      Fleet::Place place;
      const auto is_over = [&] {
        const std::scoped_lock lock(job_.mutex);
        return failed_ || cursor.unvisited == 0 || HasNoDevice(cursor);
      };
      if (is_over()) break;
      if (fleet() != nullptr && !express_ && job_.id != 0) {
        place = fleet()->Admit(cursor.devices.front().selected(), [&] {
          return is_over() || job_.stop.stop_requested() ||
                 job_.resources.shutting_down();
        });
        if (is_over()) break;
      }
      if (job_.resources.shutting_down())
        return Cancelled("the server is stopping");
      ASSIGN_OR_RETURN(Batch batch, NextBatch(cursor));
      if (fleet() == nullptr || job_.id == 0) {
        RETURN_IF_ERROR(RunBatch(job_, cursor.devices, std::move(batch)));
        continue;
      }
      waiters.Start([this, &cursor, batch,
                     held = std::make_shared<Fleet::Place>(std::move(place))](
                        const std::stop_token& /*unused*/) {
        TakeStep([&] { return RunBatch(job_, cursor.devices, batch); });
        held->reset();
      });
    }
    return OkStatus();
  }

  bool HasNoDevice(const Cursor& cursor) const {
    return std::ranges::all_of(cursor.devices, [&](const DeviceWork& work) {
      return job_.device_failures.contains(work.device().name());
    });
  }

  StatusOr<Batch> NextBatch(Cursor& cursor) {
    const int64_t workers =
        fleet() == nullptr
            ? setup_.settings.workers()
            : std::max<int64_t>(
                  fleet()->Capacity(cursor.devices.front().selected()), 1);
    const std::scoped_lock lock(job_.mutex);
    // Batches shrink at the end so that the workers finish together, and in a
    // sweep so that other jobs get their turn.
    const int64_t most =
        std::min((cursor.unvisited + workers - 1) / workers,
                 setup_.settings.dynamic_params_size() > 4 ? kLargestBatch / 4
                                                           : kLargestBatch);
    Batch batch;
    RETURN_IF_ERROR(job_.store.Read([&](Connection& connection) {
      while (const std::optional<int64_t> kernel =
                 to_visit_.After(cursor.last_visited)) {
        if (const std::optional<int64_t> program =
                ProgramOf(connection, *kernel)) {
          if (std::ssize(batch) >= most && !batch.contains(*program)) break;
          batch[*program].insert(*kernel);
        }
        cursor.last_visited = *kernel;
        --cursor.unvisited;
      }
      return OkStatus();
    }));
    return batch;
  }

  // "waits for ...", or empty.
  std::string Absences() const {
    std::vector<std::string> names;
    for (const SelectedDevice& selected : setup_.devices) {
      if (fleet() == nullptr || fleet()->Capacity(selected) > 0) continue;
      names.push_back(
          selected.device.name() +
          (selected.on_this_host ? "@" + selected.device.hostname() : ""));
    }
    return names.empty() ? "" : "waits for " + Join(names, " and ");
  }

  // Any process may cancel the job, by changing its row.
  void Watch(const std::stop_token& done) {
    std::string shown;
    while (job_.id != 0 && Pause(kPollInterval, done)) {
      job_.store
          .Read([&](Connection& connection) {
            if (!OwnsJob(connection, job_.id, *owner_)) stop_.request_stop();
            return OkStatus();
          })
          .IgnoreError();
      const std::string absent = Absences();
      if (absent == std::exchange(shown, absent)) continue;
      job_.store
          .Write([&](Connection& connection) {
            SetJobMessage(connection, job_.id, absent);
            return OkStatus();
          })
          .IgnoreError();
    }
  }

  JobSetup setup_;
  v1::DriveRequest request_;
  std::shared_ptr<JobOwner> owner_;
  std::stop_source stop_;
  JobState job_;
  Status failure_;  // Guarded by the job's mutex.
  std::atomic<bool> failed_ = false;
  bool express_ = false;
  KernelSet to_visit_;
  std::vector<Cursor> cursors_;
};

Status Resume(Resources& resources, Store& store, int64_t id,
              const std::shared_ptr<JobOwner>& owner,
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

Status RunDriveJob(Resources& resources, Store& store, const JobSetup& setup,
                   const v1::DriveRequest& request, const EventSink& send,
                   std::stop_source& stop) {
  const auto job = std::make_shared<DriveJob>(resources, store, setup, request,
                                              std::make_shared<JobOwner>());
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
  std::map<int64_t, std::shared_ptr<JobOwner>> claims;
  // Reading first leaves a database that cannot be written fit to serve.
  RETURN_IF_ERROR(store.Read([&](Connection& connection) {
    for (const int64_t id : FindServersJobs(connection)) claims[id];
    return OkStatus();
  }));
  if (claims.empty()) return OkStatus();
  RETURN_IF_ERROR(store.Write([&](Connection& connection) {
    claims.clear();
    for (const int64_t id : FindServersJobs(connection)) {
      TakeOverJob(connection, id, *(claims[id] = std::make_shared<JobOwner>()),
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

}  // namespace clharvest
