#include "server/batch_run.h"

#include <algorithm>

#include "db/drive_jobs.h"
#include "db/kernels.h"
#include "db/programs.h"
#include "driver/merged_program.h"
#include "server/work_survey.h"

namespace clharvest {
namespace {

// The batch's work on one device.
struct Share {
  Task task;
  std::vector<int64_t> program_ids;  // One for each of the task's programs.
  // By kernel id.
  std::map<int64_t, std::vector<Attempt>> attempts;
  std::map<int64_t, int64_t> launches;
};

class BatchRun {
 public:
  BatchRun(JobState& job, Batch batch) : job_(job), batch_(std::move(batch)) {}

  Status Run() {
    // A device may find kernels that the front end did not. They join the job,
    // on every device, until no more turn up.
    std::vector<Batch> handled(job_.devices.size());
    for (bool progress = true; progress;) {
      progress = false;
      for (size_t i = 0; i < job_.devices.size(); ++i) {
        if (job_.stop.stop_requested())
          return Cancelled("the job was cancelled");
        if (handled[i] == batch_) continue;
        progress = true;
        RETURN_IF_ERROR(RunShare(job_.devices[i], handled[i]));
      }
    }
    return OkStatus();
  }

 private:
  // Runs the kernels that are not yet `handled` on this device.
  Status RunShare(const DeviceWork& work, Batch& handled) {
    Turnstile::Pass pass;
    ProgramsInFlight::Claim claim;
    if (job_.id != 0) {
      std::vector<ProgramsInFlight::Key> keys;
      for (const auto& [id, kernels] : batch_)
        keys.emplace_back(work.scope(), id);
      ASSIGN_OR_RETURN(pass, job_.lane->Enter(job_.stop));
      ASSIGN_OR_RETURN(claim, job_.resources.in_flight().Take(keys, job_.stop));
    }
    Share share;
    RETURN_IF_ERROR(job_.store.Read([&](Connection& connection) {
      for (const auto& [id, kernels] : batch_) {
        ProgramTask program;
        for (const int64_t kernel : kernels) {
          if (handled[id].insert(kernel).second)
            AddKernel(connection, kernel, work, share, program);
        }
        if (program.kernels.empty()) continue;
        program.program = LoadProgram(connection, id);
        share.task.programs.push_back(std::move(program));
        share.program_ids.push_back(id);
      }
      return OkStatus();
    }));
    if (share.program_ids.empty() || job_.id == 0) return OkStatus();
    ASSIGN_OR_RETURN(const TaskReport report, Drive(work, share));
    job_.tally.AddSkipped(report.skipped);
    for (size_t i = 0; i < report.kernel_names.size(); ++i) {
      const int64_t id = share.program_ids[i];
      RETURN_IF_ERROR(AdoptKernels(share.task.programs[i],
                                   report.kernel_names[i], batch_[id],
                                   handled[id]));
    }
    return OkStatus();
  }

  void AddKernel(Connection& connection, int64_t id, const DeviceWork& work,
                 Share& share, ProgramTask& program) {
    const std::optional<v1::Kernel> kernel = LoadKernel(connection, id);
    // It may have been removed meanwhile.
    if (!kernel || !IsForKernel(job_.setup.settings.launch(), *kernel)) return;
    const std::vector<Attempt>& attempts = share.attempts[id] =
        LoadAttempts(connection, id, work.scope());
    DeviceWork::Remaining remaining = work.FindRemaining(attempts);
    for (const int64_t stored : remaining.stored_ids) {
      if (!job_.include_stored) break;
      if (const auto result = LoadResult(connection, stored)) {
        job_.send(job_.tally.Count(*result, false, 0));
      }
    }
    if (remaining.sizes.empty()) return;
    share.launches[id] = std::ssize(remaining.sizes);
    program.kernels.push_back({id, kernel->kernel_name(),
                               kernel->has_signature()
                                   ? std::optional(kernel->signature())
                                   : std::nullopt,
                               std::move(remaining.sizes)});
  }

  Status PrepareToMerge(Task& task) {
    for (ProgramTask& program : task.programs) {
      if (!IsWorthMerging(program.program)) continue;
      ASSIGN_OR_RETURN(
          const worker::Analysis analysis,
          job_.resources.front_end().Analyze(program.program, job_.stop, true));
      if (analysis.has_own_names()) program.own_names = analysis.own_names();
    }
    return OkStatus();
  }

  // The report is empty if the device is unhealthy.
  StatusOr<TaskReport> Drive(const DeviceWork& work, Share& share) {
    const v1::Device& device = work.device();
    std::unique_lock lock(job_.mutex);
    if (job_.device_failures.contains(device.name())) return TaskReport();
    lock.unlock();
    share.task.settings = job_.setup.settings;
    if (share.program_ids.size() > 1 && TakesMergedBuilds(device) &&
        !share.task.settings.single_builds()) {
      RETURN_IF_ERROR(PrepareToMerge(share.task));
    }
    Status stored;
    StatusOr<TaskReport> report = job_.resources.driver().Run(
        device,
        job_.setup.catalog.addresses.at(static_cast<size_t>(device.index())),
        share.task, plans_,
        [&](std::vector<Finding> findings) {
          return stored = Commit(work, share, findings);
        },
        job_.stop);
    if (!stored.ok() || !absl::IsUnavailable(report.status())) return report;
    lock.lock();
    job_.device_failures.emplace(
        device.name(),
        Unavailable("{} is unhealthy, and its work stays pending: {}",
                    device.name(), MessageOf(report.status())));
    return TaskReport();
  }

  Status Commit(const DeviceWork& work, const Share& share,
                std::vector<Finding>& findings) {
    if (findings.empty()) return OkStatus();
    std::vector<std::pair<StoredResult, int64_t>> stored;
    RETURN_IF_ERROR(job_.store.Write([&](Connection& connection) {
      int64_t settled = 0;
      for (auto& [result, samples] : findings) {
        const int64_t kernel_id = result.static_features_id();
        result.set_job_id(job_.id);
        result.set_attempt(
            work.NextAttempt(share.attempts.at(kernel_id), result));
        const int64_t launches =
            result.has_gsize() ? 1 : share.launches.at(kernel_id);
        if (auto row = StoreResult(connection, result, samples)) {
          stored.emplace_back(*std::move(row), launches);
        }
        settled += launches;
      }
      AddProgress(connection, job_.id, settled, 0);
      return OkStatus();
    }));
    for (auto& [row, launches] : stored) {
      job_.send(job_.tally.Count(std::move(row.result), row.is_new, launches));
    }
    return OkStatus();
  }

  // Gives rows to the kernels in `names` that the front end did not find.
  Status AdoptKernels(const ProgramTask& program,
                      const std::vector<std::string>& names,
                      std::set<int64_t>& kernels, std::set<int64_t>& handled) {
    const auto is_parsed = [&](const std::string& name) {
      return std::ranges::any_of(
          program.kernels, [&](const KernelTask& kernel) {
            return kernel.name == name && kernel.signature;
          });
    };
    if (std::ranges::all_of(names, is_parsed)) return OkStatus();
    return job_.store.Write([&](Connection& connection) {
      KernelSet found;
      for (const KernelTask& kernel : program.kernels) {
        for (const int64_t id :
             AddDeviceKernels(connection, kernel.id, names, job_.id)) {
          if (kernels.insert(id).second) found.Add(id);
        }
        // A nameless row got no result, and may now have a name.
        const std::optional<v1::Kernel> now = LoadKernel(connection, kernel.id);
        if (now && now->kernel_name() != kernel.name) handled.erase(kernel.id);
      }
      if (found.size() == 0) return OkStatus();
      const int64_t pending =
          SurveyWork(connection, found, job_.devices).pending_launches;
      job_.tally.AddPending(pending);
      AddProgress(connection, job_.id, 0, pending);
      return OkStatus();
    });
  }

  JobState& job_;
  Batch batch_;
  PlanCache plans_;
};

}  // namespace

Status RunBatch(JobState& job, Batch batch) {
  return BatchRun(job, std::move(batch)).Run();
}

}  // namespace clharvest
