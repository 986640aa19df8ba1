#include "server/jobs/job.h"

#include <algorithm>
#include <thread>

#include "base/strings.h"
#include "base/threads/parallel_for.h"
#include "base/threads/pause.h"
#include "server/fleet/fleet.h"

namespace clharvest {
namespace {

// A job with no more kernels does not queue behind campaigns.
constexpr int64_t kMostExpressKernels = 8;
constexpr std::chrono::milliseconds kPollInterval(100);

}  // namespace

StatusOr<v1::JobStarted> Job::Start(bool dry_run) {
  return Begin(std::nullopt, dry_run);
}

Status Job::Resume(int64_t id, std::shared_ptr<JobOwner> owner) {
  owner_ = std::move(owner);
  return Begin(id, false).status();
}

StatusOr<v1::JobStarted> Job::Begin(std::optional<int64_t> owned,
                                    bool dry_run) {
  const JobRequest request = Request();
  v1::JobStarted started;
  started.set_kind(KindOf(request));
  for (const SelectedDevice& device : setup_.devices)
    *started.add_devices() = device.device;
  started.mutable_warnings()->Add(setup_.catalog.warnings.begin(),
                                  setup_.catalog.warnings.end());
  std::optional<int64_t> unfinished = owned;
  // From the survey's snapshot. A fleet's answers to an earlier server go on
  // arriving, and turn pending launches into finished ones.
  v1::Job surveyed;
  RETURN_IF_ERROR(store_.Read([&](Connection& connection) -> Status {
    if (!owned) unfinished = FindUnfinishedJob(connection, request);
    if (unfinished) {
      ASSIGN_OR_RETURN(surveyed, LoadJob(connection, *unfinished));
    }
    ASSIGN_OR_RETURN(const int64_t kernels,
                     FindWork(connection, unfinished.value_or(0), started));
    is_small_ = kernels <= kMostExpressKernels;
    return OkStatus();
  }));
  const int64_t pending = started.pending_launches();
  tally_.AddPending(pending);
  if (const std::string absent = Absences(); !absent.empty() && pending > 0)
    started.add_warnings("the job " + absent);
  if (dry_run || (pending == 0 && !unfinished)) return started;
  RETURN_IF_ERROR(store_.Write([&](Connection& connection) {
    if (!owned && pending > 0)
      RETURN_IF_ERROR(
          CheckRoomForJob(connection, pending, resources_.limits()));
    // Another process may have been quicker.
    if (!owned) unfinished = FindUnfinishedJob(connection, request);
    const int64_t id = unfinished ? *unfinished : AddJob(connection, request);
    if (!owned) TakeOverJob(connection, id, *owner_, resources_.is_server());
    if (surveyed.id() != id) surveyed = LoadJob(connection, id).value();
    SetTotalLaunches(connection, id, surveyed.finished_launches() + pending);
    if (pending == 0) ReleaseJob(connection, id, *owner_, OkStatus());
    if (pending != 0) id_ = id;
    return OkStatus();
  }));
  if (id_ != 0) started.set_job_id(id_);
  started.set_resumed(id_ != 0 && unfinished);
  return started;
}

Status Job::Run(EventQueue* events, const std::stop_token& stop) {
  const std::stop_callback forward(stop, [&] { stop_.request_stop(); });
  events_ = events;
  Status status;
  {
    const std::jthread watch([&](const std::stop_token& done) { Watch(done); });
    status = Guarded([&] { return Work(); });
  }
  for (const auto& [name, failure] : device_failures_) status.Update(failure);
  if (left_pending_ > 0) {
    status.Update(FailedPrecondition(
        "{} pending, since {}",
        Count(left_pending_, "launch stays", "launches stay"), why_pending_));
  }
  if (id_ != 0) {
    const bool interrupted =
        absl::IsCancelled(status) && resources_.shutting_down();
    status.Update(store_.Write([&](Connection& connection) {
      ReleaseJob(connection, id_, *owner_,
                 interrupted ? std::nullopt : std::optional(status));
      return OkStatus();
    }));
  }
  if (status.ok()) Send(tally_.Finished());
  return status;
}

void Job::Send(v1::JobEvent event) const {
  if (events_ != nullptr) events_->Push(std::move(event));
}

StatusOr<Turnstile::Pass> Job::WaitForWorker() const {
  if (resources_.fleet() != nullptr) return Turnstile::Pass();
  return (is_small_ ? resources_.express() : resources_.driving())
      .Enter(stop());
}

StatusOr<std::optional<TaskReport>> Job::Execute(const SelectedDevice& device,
                                                 Task task,
                                                 const CommittedSink& sink) {
  if (IsUnhealthy(device.device)) return std::nullopt;
  StatusOr<TaskReport> report =
      executor().Run(device, std::move(task), [&](const Committed& rows) {
        for (const auto& [row, launches] : rows.results)
          Send(tally_.Count(row.result, row.is_new, launches));
        for (const v1::JudgedCandidate& judged : rows.verdicts) {
          v1::JobEvent event;
          *event.mutable_judged() = judged;
          Send(std::move(event));
        }
        if (sink) sink(rows);
      });
  const std::scoped_lock lock(mutex_);
  if (report.ok()) {
    left_pending_ += report->left_pending_size();
    if (!report->left_pending().empty()) why_pending_ = report->left_pending(0);
    return *std::move(report);
  }
  if (!absl::IsUnavailable(report.status())) return report.status();
  device_failures_.emplace(
      std::pair(device.device.name(), device.device.runtime_digest()),
      Unavailable("{} is unhealthy, and its work stays pending: {}",
                  device.device.name(), MessageOf(report.status())));
  return std::nullopt;
}

bool Job::IsUnhealthy(const v1::Device& device) const {
  const std::scoped_lock lock(mutex_);
  return device_failures_.contains({device.name(), device.runtime_digest()});
}

Status Job::RunBatches(const std::vector<Batches>& sources) {
  // In a fleet each source has its own pace.
  const size_t threads = resources_.fleet() == nullptr
                             ? static_cast<size_t>(setup_.settings.workers())
                             : sources.size();
  ParallelFor(threads, static_cast<int>(threads), [&](size_t i) {
    TakeStep([&] { return Serve(sources[i % sources.size()]); });
    return OkStatus();
  }).IgnoreError();
  const std::scoped_lock lock(mutex_);
  return failure_;
}

void Job::TakeStep(const Step& step) {
  const Status status = Guarded(step);
  const std::scoped_lock lock(mutex_);
  failure_.Update(status);
  failed_ = !failure_.ok();
}

Status Job::Serve(const Batches& batches) {
  Fleet* fleet = id_ == 0 ? nullptr : resources_.fleet();
  const auto is_over = [&] {
    const std::scoped_lock lock(batches_mutex_);
    return failed_ || batches.are_over();
  };
  // Each of these threads waits for one task of the fleet.
  Background waiters;
  while (true) {
    if (events_ != nullptr) events_->WaitForRoom(stop());
    Fleet::Place place;
    if (fleet != nullptr && !is_small_) {
      place = fleet->Admit(*batches.device, [&] {
        return is_over() || stop_.stop_requested() ||
               resources_.shutting_down();
      });
    }
    // Each card should get a share, even if there are fewer workers than cards.
    const int64_t workers =
        fleet == nullptr
            ? std::max<int64_t>(setup_.settings.workers(),
                                std::ssize(batches.device->indices))
            : std::max<int64_t>(fleet->Capacity(*batches.device), 1);
    std::unique_lock lock(batches_mutex_);
    if (failed_ || batches.are_over()) return OkStatus();
    if (resources_.shutting_down()) return Cancelled("the server is stopping");
    if (stop_.stop_requested()) return Cancelled("the job was cancelled");
    ASSIGN_OR_RETURN(const Step batch, batches.next(workers));
    lock.unlock();
    if (fleet == nullptr) {
      RETURN_IF_ERROR(batch());
      continue;
    }
    waiters.Start(
        [this, batch, held = std::make_shared<Fleet::Place>(std::move(place))](
            const std::stop_token& /*unused*/) {
          TakeStep(batch);
          held->reset();
        });
  }
}

// Returns "waits for ...", or nothing if all of the job's devices are there.
std::string Job::Absences() const {
  Fleet* fleet = resources_.fleet();
  std::vector<std::string> names;
  for (const SelectedDevice& selected : setup_.devices) {
    if (fleet == nullptr || fleet->Capacity(selected) > 0) continue;
    names.push_back(
        selected.device.name() +
        (selected.on_this_host ? "@" + selected.device.hostname() : ""));
  }
  return names.empty() ? "" : "waits for " + Join(names, " and ");
}

// Any process may cancel the job, by changing its row.
void Job::Watch(const std::stop_token& done) {
  std::string shown;
  while (id_ != 0 && Pause(kPollInterval, done)) {
    store_
        .Read([&](Connection& connection) {
          if (!OwnsJob(connection, id_, *owner_)) stop_.request_stop();
          return OkStatus();
        })
        .IgnoreError();
    const std::string absent = Absences();
    if (absent == std::exchange(shown, absent)) continue;
    store_
        .Write([&](Connection& connection) {
          SetJobMessage(connection, id_, absent);
          return OkStatus();
        })
        .IgnoreError();
  }
}

Status RunJob(const std::shared_ptr<Job>& job, JobMode mode,
              const EventSink& send, std::stop_source& stop) {
  v1::JobEvent started;
  ASSIGN_OR_RETURN(*started.mutable_started(),
                   job->Start(mode == JobMode::kDryRun));
  if (mode == JobMode::kDetached && job->id() != 0) {
    // Its row holds its failure.
    job->resources().background().Start([job](const std::stop_token& shutdown) {
      job->Run(nullptr, shutdown).IgnoreError();
    });
  }
  if (!send(started)) stop.request_stop();
  if (mode != JobMode::kAttached) return OkStatus();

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

}  // namespace clharvest
