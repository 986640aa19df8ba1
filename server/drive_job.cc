#include "server/drive_job.h"

#include <algorithm>
#include <map>
#include <set>
#include <thread>

#include "base/parallel_for.h"
#include "base/strings.h"
#include "db/jobs.h"
#include "db/kernel_selection.h"
#include "db/kernels.h"
#include "db/programs.h"
#include "db/results.h"
#include "driver/launch_spec.h"
#include "server/event_queue.h"
#include "server/job_settings.h"
#include "server/pending_work.h"

namespace clharvest {
namespace {

// One program's share of the job on one device.
struct Share {
  Task task;
  std::map<int64_t, std::vector<Attempt>> attempts;  // By kernel id.
};

class DriveJob {
 public:
  DriveJob(Resources& resources, Store& store, const JobSetup& setup,
           const v1::DriveRequest& request, std::stop_token stop)
      : resources_(resources),
        store_(store),
        setup_(setup),
        request_(request),
        stop_(std::move(stop)) {
    for (const SelectedDevice& device : setup.devices) {
      devices_.emplace_back(device, setup.settings);
    }
  }

  // Selects the kernels, counts their work and, if there is any, records the
  // job.
  StatusOr<v1::JobStarted> Start() {
    v1::JobStarted started;
    RETURN_IF_ERROR(store_.Read([&](Connection& connection) -> Status {
      ASSIGN_OR_RETURN(programs_,
                       SelectKernels(connection, request_.selection(),
                                     setup_.settings.seed()));
      if (setup_.settings.has_launch())
        RETURN_IF_ERROR(ApplyLaunch(connection));
      for (const ProgramKernels& program : programs_) {
        if (stop_.stop_requested()) return Cancelled("the job was cancelled");
        started.set_kernels(started.kernels() + std::ssize(program.kernel_ids));
        for (const int64_t id : program.kernel_ids) {
          total_ += CountPending(connection, id);
        }
      }
      return OkStatus();
    }));
    started.set_pending_launches(total_);
    started.set_stored_launches(started.kernels() * std::ssize(devices_) *
                                    setup_.settings.dynamic_params_size() -
                                total_);
    for (const DeviceWork& work : devices_)
      *started.add_devices() = work.device();
    for (const std::string& warning : setup_.catalog.warnings) {
      started.add_warnings(warning);
    }
    if (total_ == 0 || request_.dry_run()) return started;
    v1::DriveRequest recorded = request_;
    *recorded.mutable_settings() = setup_.settings;
    RETURN_IF_ERROR(store_.Write([&](Connection& connection) {
      job_id_ = StartDriveJob(connection, recorded);
      return OkStatus();
    }));
    started.set_job_id(job_id_);
    return started;
  }

  Status Run() {
    Status status;
    if (job_id_ != 0 || request_.include_stored()) {
      status = ParallelFor(programs_.size(), setup_.settings.workers(),
                           [&](size_t i) { return RunProgram(programs_[i]); });
    }
    for (const auto& [name, failure] : device_failures_) status.Update(failure);
    if (job_id_ != 0) status = FinishJob(store_, job_id_, status);
    if (status.ok()) {
      v1::JobEvent event;
      v1::JobFinished& finished = *event.mutable_finished();
      for (const auto& [outcome, count] : counts_) {
        *finished.add_counts() = count;
      }
      events_.Push(event);
    }
    events_.Close();
    return status;
  }

  EventQueue& events() { return events_; }

 private:
  // A nameless row may yet turn out to be the kernel that is wanted.
  bool IsLeftOut(const v1::Kernel& kernel) const {
    const std::string& wanted = setup_.settings.launch().kernel_name();
    return !wanted.empty() && !kernel.kernel_name().empty() &&
           kernel.kernel_name() != wanted;
  }

  // Keeps the kernels that the launch spec is for, and fails unless it suits
  // them all.
  Status ApplyLaunch(Connection& connection) {
    const v1::LaunchSpec& launch = setup_.settings.launch();
    if (programs_.empty()) return OkStatus();
    for (ProgramKernels& program : programs_) {
      for (const int64_t id : std::exchange(program.kernel_ids, {})) {
        const std::optional<v1::Kernel> kernel = LoadKernel(connection, id);
        if (!kernel || IsLeftOut(*kernel)) continue;
        program.kernel_ids.push_back(id);
        if (!kernel->has_signature()) continue;
        RETURN_IF_ERROR(
            BindSpec(launch, kernel->kernel_name(), kernel->signature())
                .status());
      }
    }
    std::erase_if(programs_, [](const auto& program) {
      return program.kernel_ids.empty();
    });
    if (!programs_.empty()) return OkStatus();
    return NotFound(
        "the launch is for '{}', and no selected kernel has that name",
        launch.kernel_name());
  }

  int64_t CountPending(Connection& connection, int64_t kernel_id) const {
    int64_t pending = 0;
    for (const DeviceWork& work : devices_) {
      pending += std::ssize(
          work.FindRemaining(LoadAttempts(connection, kernel_id, work.scope()))
              .sizes);
    }
    return pending;
  }

  Status RunProgram(const ProgramKernels& program) {
    events_.WaitForRoom(stop_);
    // A device may find kernels that the front end did not. They join the job,
    // on every device, until no more turn up.
    std::set<int64_t> kernels(program.kernel_ids.begin(),
                              program.kernel_ids.end());
    std::vector<std::set<int64_t>> handled(devices_.size());
    for (bool progress = true; progress;) {
      progress = false;
      for (size_t i = 0; i < devices_.size(); ++i) {
        if (stop_.stop_requested()) return Cancelled("the job was cancelled");
        if (handled[i] == kernels) continue;
        progress = true;
        RETURN_IF_ERROR(
            RunShare(program.program_id, devices_[i], kernels, handled[i]));
      }
    }
    return OkStatus();
  }

  // Runs those of `kernels` that are not yet `handled` on this device.
  Status RunShare(int64_t program_id, const DeviceWork& work,
                  std::set<int64_t>& kernels, std::set<int64_t>& handled) {
    Share share;
    RETURN_IF_ERROR(store_.Read([&](Connection& connection) {
      for (const int64_t id : kernels) {
        if (handled.insert(id).second) AddToShare(connection, id, work, share);
      }
      if (!share.task.kernels.empty()) {
        share.task.program = LoadProgram(connection, program_id);
      }
      return OkStatus();
    }));
    if (share.task.kernels.empty() || job_id_ == 0) return OkStatus();
    ASSIGN_OR_RETURN(const std::vector<std::string> names, Drive(work, share));
    if (names.empty()) return OkStatus();
    for (const KernelTask& kernel : share.task.kernels) {
      // A nameless row got no result, and is about to get a name.
      if (kernel.name.empty()) handled.erase(kernel.id);
    }
    return AdoptKernels(share.task, names, kernels, handled);
  }

  void AddToShare(Connection& connection, int64_t kernel_id,
                  const DeviceWork& work, Share& share) {
    const std::optional<v1::Kernel> kernel = LoadKernel(connection, kernel_id);
    // It may have been removed meanwhile.
    if (!kernel || IsLeftOut(*kernel)) return;
    const std::vector<Attempt>& attempts = share.attempts[kernel_id] =
        LoadAttempts(connection, kernel_id, work.scope());
    DeviceWork::Remaining remaining = work.FindRemaining(attempts);
    for (const int64_t id : remaining.stored_ids) {
      if (!request_.include_stored()) break;
      if (const auto result = LoadResult(connection, id)) {
        Report({*result, false}, 0);
      }
    }
    if (remaining.sizes.empty()) return;
    share.task.kernels.push_back({kernel_id, kernel->kernel_name(),
                                  kernel->has_signature()
                                      ? std::optional(kernel->signature())
                                      : std::nullopt,
                                  std::move(remaining.sizes)});
  }

  // Returns the kernels that the device found; none if it is unusable.
  StatusOr<std::vector<std::string>> Drive(const DeviceWork& work,
                                           Share& share) {
    const v1::DriveSettings& settings = setup_.settings;
    share.task.runs = settings.runs();
    share.task.seed = settings.seed();
    share.task.inputs = settings.inputs();
    share.task.launch = settings.launch();
    share.task.timeout = Seconds(settings.timeout_seconds());
    share.task.build_timeout = Seconds(settings.build_timeout_seconds());
    const v1::Device& device = work.device();
    ASSIGN_OR_RETURN(const auto pass, resources_.driving().Enter(stop_));
    std::unique_lock lock(mutex_);
    if (device_failures_.contains(device.name())) {
      return std::vector<std::string>();
    }
    lock.unlock();

    Status stored;
    StatusOr<std::vector<std::string>> names = resources_.driver().Run(
        device,
        setup_.catalog.addresses.at(static_cast<size_t>(device.index())),
        share.task,
        [&](v1::Result result, const std::vector<v1::Sample>& samples) {
          return stored = Commit(work, share, std::move(result), samples);
        },
        stop_);
    if (names.ok() || !stored.ok() || absl::IsCancelled(names.status())) {
      return names;
    }
    lock.lock();
    device_failures_.emplace(device.name(), names.status());
    return std::vector<std::string>();
  }

  Status Commit(const DeviceWork& work, const Share& share, v1::Result result,
                const std::vector<v1::Sample>& samples) {
    const int64_t kernel_id = result.static_features_id();
    result.set_job_id(job_id_);
    result.set_attempt(work.NextAttempt(share.attempts.at(kernel_id), result));
    std::optional<StoredResult> stored;
    RETURN_IF_ERROR(store_.Write([&](Connection& connection) {
      stored = StoreResult(connection, result, samples);
      return OkStatus();
    }));
    const KernelTask& kernel =
        *std::ranges::find(share.task.kernels, kernel_id, &KernelTask::id);
    if (stored) {
      Report(*stored, result.has_gsize() ? 1 : std::ssize(kernel.sizes));
    }
    return OkStatus();
  }

  // Gives rows to the kernels in `names` that the front end did not find.
  Status AdoptKernels(const Task& task, const std::vector<std::string>& names,
                      std::set<int64_t>& kernels, std::set<int64_t>& handled) {
    const auto is_parsed = [&](const std::string& name) {
      return std::ranges::any_of(task.kernels, [&](const KernelTask& kernel) {
        return kernel.name == name && kernel.signature;
      });
    };
    if (std::ranges::all_of(names, is_parsed)) return OkStatus();
    return store_.Write([&](Connection& connection) {
      for (const KernelTask& kernel : task.kernels) {
        for (const int64_t id :
             AddDeviceKernels(connection, kernel.id, names, job_id_)) {
          if (!kernels.insert(id).second) continue;
          const int64_t pending = CountPending(connection, id);
          const std::scoped_lock lock(mutex_);
          total_ += pending;
        }
        const std::optional<v1::Kernel> now = LoadKernel(connection, kernel.id);
        if (!now || now->kernel_name().empty()) handled.insert(kernel.id);
      }
      return OkStatus();
    });
  }

  void Report(const StoredResult& stored, int64_t launches) {
    const std::scoped_lock lock(mutex_);
    finished_ += launches;
    v1::OutcomeCount& count = counts_[stored.result.outcome()];
    count.set_outcome(stored.result.outcome());
    if (stored.is_new) {
      count.set_added(count.added() + 1);
    } else {
      count.set_already_stored(count.already_stored() + 1);
    }
    v1::JobEvent event;
    v1::JobResult& result = *event.mutable_result();
    *result.mutable_result() = stored.result;
    result.set_already_stored(!stored.is_new);
    result.set_finished_launches(finished_);
    result.set_total_launches(std::max(total_, finished_));
    events_.Push(std::move(event));
  }

  Resources& resources_;
  Store& store_;
  const JobSetup& setup_;
  const v1::DriveRequest& request_;
  std::stop_token stop_;
  std::vector<DeviceWork> devices_;
  std::vector<ProgramKernels> programs_;
  int64_t job_id_ = 0;  // 0 if there is nothing to do.
  EventQueue events_;

  std::mutex mutex_;  // Guards the members below.
  int64_t total_ = 0;
  int64_t finished_ = 0;
  std::map<v1::Outcome, v1::OutcomeCount> counts_;
  std::map<std::string, Status> device_failures_;
};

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
  DriveJob job(resources, store, setup, request, stop.get_token());
  v1::JobEvent started;
  ASSIGN_OR_RETURN(*started.mutable_started(), job.Start());
  if (!send(started)) stop.request_stop();
  if (request.dry_run()) return OkStatus();

  Status status;
  std::jthread runner([&] { status = job.Run(); });
  while (const std::optional<v1::JobEvent> event = job.events().Pop()) {
    if (!send(*event)) stop.request_stop();
  }
  runner.join();
  return status;
}

}  // namespace clharvest
