#include "server/driving/batch_run.h"

#include <algorithm>

#include "db/jobs/resumable_jobs.h"
#include "db/kernels/kernel_selection.h"
#include "db/kernels/kernels.h"
#include "db/kernels/programs.h"
#include "db/kernels/sequence_kernels.h"
#include "db/results/launch_plans.h"
#include "db/results/results.h"
#include "db/results/stored_plans.h"
#include "model/launch/launch_data.h"
#include "model/launch/workload.h"
#include "model/message_fields.h"
#include "server/driving/work_survey.h"
#include "server/fleet/fleet.h"
#include "server/jobs/automatic_sizes.h"
#include "server/jobs/executor.h"
#include "server/stored_kernel.h"

namespace clharvest {
namespace {

// The batch's work on one device.
struct Share {
  Task task;
  std::vector<int64_t> program_ids;  // One for each of the task's programs.
};

class BatchRun {
 public:
  BatchRun(Job& job, std::span<const DeviceWork> devices, Batch batch,
           ExtraEvents wanted)
      : job_(job),
        devices_(devices),
        batch_(std::move(batch)),
        wanted_(wanted) {}

  Status Run() {
    // A device may find kernels that the front end did not. They join the job,
    // on every device, until no more turn up.
    std::vector<Batch> handled(devices_.size());
    for (bool progress = true; progress;) {
      progress = false;
      for (size_t i = 0; i < devices_.size(); ++i) {
        if (job_.stop().stop_requested())
          return Cancelled("the job was cancelled");
        if (handled[i] == batch_) continue;
        progress = true;
        RETURN_IF_ERROR(RunShare(devices_[i], handled[i]));
        reservation_.reset();
      }
    }
    return OkStatus();
  }

 private:
  // Runs the kernels that are not yet `handled` on this device.
  Status RunShare(const DeviceWork& work, Batch& handled) {
    Turnstile::Pass pass;

    if (job_.id() != 0) {
      std::vector<ProgramsInFlight::Key> keys;
      for (const auto& [id, kernels] : batch_)
        keys.emplace_back(work.scope(), id);
      ASSIGN_OR_RETURN(pass, job_.WaitForWorker());
      ASSIGN_OR_RETURN(reservation_,
                       job_.resources().in_flight().Take(keys, job_.stop()));
    }
    // The kernels, grouped by the launch that their manifest gave them, as
    // JSON. Those without one use the request's launch, under the empty key.
    std::map<std::string, std::pair<v1::LaunchSpec, Batch>> groups;
    RETURN_IF_ERROR(job_.store().Read([&](Connection& connection) {
      for (const auto& [program, kernels] : batch_) {
        for (const int64_t id : kernels) {
          if (!handled[program].insert(id).second) continue;
          const std::vector<v1::LaunchSpec> own =
              OwnLaunchesToRun(connection, id, work.settings());
          if (own.empty() && RunsWithoutOwnLaunch(work.settings()))
            groups[""].second[program].insert(id);
          for (const v1::LaunchSpec& launch : own) {
            groups.try_emplace(ToJson(launch), launch, Batch())
                .first->second.second[program]
                .insert(id);
          }
        }
      }
      return OkStatus();
    }));
    for (const auto& [json, group] : groups) {
      const DeviceWork own_work =
          json.empty() ? work : work.With(group.first, job_.id());
      if (own_work.settings().launch().steps().empty()) {
        RETURN_IF_ERROR(RunGroup(own_work, group.second, handled));
        continue;
      }
      // A sequence gets a task to itself.
      for (const auto& [program, kernels] : group.second) {
        for (const int64_t id : kernels)
          RETURN_IF_ERROR(RunGroup(own_work, {{program, {id}}}, handled));
      }
    }
    return OkStatus();
  }

  // Adds the other kernels that the share's one kernel needs for its sequence.
  static Status AddLaterSteps(Connection& connection, Share& share) {
    std::vector<ProgramTask>& programs = share.task.programs;
    const KernelTask first = programs.at(0).kernels.at(0);
    if (first.name.empty()) return OkStatus();
    ASSIGN_OR_RETURN(
        const std::vector<int64_t> ids,
        KernelsOfSteps(connection, first.id, share.task.settings.launch()));
    programs[0].kernels[0].later_steps.assign(ids.begin() + 1, ids.end());
    for (const int64_t id : std::set(ids.begin(), ids.end())) {
      if (id == first.id) continue;
      const int64_t program = ProgramOf(connection, id).value();
      const auto place =
          static_cast<size_t>(std::ranges::find(share.program_ids, program) -
                              share.program_ids.begin());
      if (place == programs.size()) {
        programs.push_back({.program = LoadProgram(connection, program)});
        share.program_ids.push_back(program);
      }
      programs[place].kernels.push_back(
          TaskOfKernel(LoadKernel(connection, id).value()));
    }
    return OkStatus();
  }

  Status RunGroup(const DeviceWork& work, const Batch& group, Batch& handled) {
    Share share{.task = {.settings = work.settings()}};
    RETURN_IF_ERROR(job_.store().Read([&](Connection& connection) {
      for (const auto& [id, kernels] : group) {
        ProgramTask program;
        for (const int64_t kernel : kernels)
          AddKernel(connection, kernel, work, program);
        if (program.kernels.empty()) continue;
        program.program = LoadProgram(connection, id);
        share.task.programs.push_back(std::move(program));
        share.program_ids.push_back(id);
      }
      if (share.program_ids.empty() || !share.task.settings.has_launch())
        return OkStatus();
      if (!job_.setup().settings.has_launch())
        LoadData(connection, DataOf(*share.task.settings.mutable_launch()));
      return work.settings().launch().steps().empty()
                 ? OkStatus()
                 : AddLaterSteps(connection, share);
    }));
    if (share.program_ids.empty() || job_.id() == 0) return OkStatus();
    if (job_.IsUnhealthy(work.device())) return OkStatus();
    RETURN_IF_ERROR(ResolveAutomaticSizes(job_, share.task));
    ASSIGN_OR_RETURN(
        const std::optional<TaskReport> done,
        job_.Execute(work.selected(), share.task,
                     [&](const Committed& rows) { Note(work, rows); }));
    if (!done) return OkStatus();
    const TaskReport& report = *done;
    job_.tally().AddSkipped(report.skipped());
    // These launches name their kernels, so no other needs a row.
    if (HasSequence(share.task) ||
        work.settings().inputs() == v1::INPUTS_CAPTURED)
      return OkStatus();
    for (size_t i = 0; i < share.program_ids.size() &&
                       std::cmp_less(i, report.kernel_names_size());
         ++i) {
      const int64_t id = share.program_ids[i];
      const auto& names = report.kernel_names(static_cast<int>(i)).names();
      RETURN_IF_ERROR(AdoptKernels(share.task.programs[i],
                                   {names.begin(), names.end()}, batch_[id],
                                   handled[id]));
    }
    return OkStatus();
  }

  void AddKernel(Connection& connection, int64_t id, const DeviceWork& work,
                 ProgramTask& program) {
    const std::optional<v1::Kernel> kernel = LoadKernel(connection, id);
    // It may have been removed meanwhile.
    if (!kernel || !IsForKernel(work.settings().launch(), *kernel)) return;
    const std::vector<Attempt> attempts =
        LoadAttempts(connection, id, work.scope());
    DeviceWork::Remaining remaining = work.FindRemaining(attempts);
    for (const int64_t stored : remaining.stored_ids) {
      if (!wanted_.stored || !sent_.insert(stored).second) continue;
      const v1::Result first = LoadResult(connection, stored).value();
      for (const int64_t row :
           RowsOfSteps(connection, first, StepCount(work.settings().launch()))
               .value_or(std::vector{stored}))
        job_.Send(job_.tally().Count(
            row == stored ? first : LoadResult(connection, row).value(), false,
            0));
    }
    if (remaining.sizes.empty()) return;

    KernelTask& task = program.kernels.emplace_back(TaskOfKernel(*kernel));
    task.sizes = std::move(remaining.sizes);
    task.attempts = work.NextAttempts(attempts);
    task.plans = LoadPlansToTake(connection, id, work.settings(), job_.id());
  }

  void Note(const DeviceWork& work, const Committed& rows) {
    for (const auto& [row, launches] : rows.results)
      sent_.insert(row.result.id());
    if (rows.activity && wanted_.activity) {
      v1::JobEvent event;
      event.set_activity(*rows.activity);
      job_.Send(std::move(event));
    }
    // Jobs for other hosts must not wait for one that is absent.
    Fleet* fleet = job_.resources().fleet();
    if (fleet != nullptr && work.selected().on_this_host &&
        fleet->Capacity(work.selected()) == 0)
      reservation_.reset();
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
    return job_.store().Write([&](Connection& connection) {
      KernelSet found;
      for (const KernelTask& kernel : program.kernels) {
        for (const int64_t id :
             AddDeviceKernels(connection, kernel.id, names, job_.id())) {
          if (kernels.insert(id).second) found.Add(id);
        }
        // A nameless row got no result, and may now have a name.
        const std::optional<v1::Kernel> now = LoadKernel(connection, kernel.id);
        if (now && now->kernel_name() != kernel.name) handled.erase(kernel.id);
      }
      if (found.size() == 0) return OkStatus();
      const int64_t pending =
          SurveyWork(connection, found, {devices_.begin(), devices_.end()})
              .pending_launches;
      job_.tally().AddPending(pending);
      AddProgress(connection, job_.id(), 0, pending);
      return OkStatus();
    });
  }

  Job& job_;
  std::span<const DeviceWork> devices_;
  Batch batch_;
  ExtraEvents wanted_;
  ProgramsInFlight::Reservation reservation_;
  // One row may settle several launches of a kernel's own.
  std::set<int64_t> sent_;
};

}  // namespace

Status RunBatch(Job& job, std::span<const DeviceWork> devices, Batch batch,
                ExtraEvents wanted) {
  return BatchRun(job, devices, std::move(batch), wanted).Run();
}

}  // namespace clharvest
