#include "driver/driver.h"

#include "driver/tasks/checks/judge_task.h"
#include "driver/tasks/plans/task_dialects.h"
#include "driver/tasks/plans/task_plans.h"
#include "driver/tasks/replay.h"
#include "driver/tasks/task_run.h"

namespace clharvest {

StatusOr<DeviceCatalog> Driver::Devices(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  DeviceCatalog catalog;
  if (catalog_) {
    catalog = *catalog_;
  } else {
    lock.unlock();
    ASSIGN_OR_RETURN(catalog, DiscoverDevices(limits_, stop));
    lock.lock();
    if (catalog.warnings.empty()) catalog_ = catalog;
  }
  for (size_t i = 0; i < catalog.devices.size(); ++i)
    catalog.devices[i].set_problem(cards_.ProblemOf(catalog.addresses[i]));
  return catalog;
}

StatusOr<TaskReport> Driver::Run(const Target& target, Task task,
                                 const FindingSink& sink,
                                 const std::stop_token& stop) {
  std::vector<std::string> left_pending;
  for (ProgramTask& part : task.programs) {
    StatusOr<v1::Program> confined =
        ConfineIncludes(part.program, expand_, stop);
    if (absl::IsUnimplemented(confined.status()) &&
        task.purpose == worker::DRIVE) {
      for (const KernelTask& kernel : part.kernels) {
        left_pending.insert(
            left_pending.end(), kernel.sizes.size(),
            fmt::format("macros name a header of {}, and {}",
                        part.program.path(), MessageOf(confined.status())));
      }
      part = {};
      continue;
    }
    ASSIGN_OR_RETURN(part.program, std::move(confined));
  }
  for (int i = 0;
       task.purpose == worker::JUDGE &&
       i < std::ssize(task.programs) - task.judging.candidates_size();
       ++i)
    task.programs[static_cast<size_t>(i)].is_kept = true;
  if (task.purpose == worker::PLAN) {
    for (ProgramTask& part : task.programs)
      RETURN_IF_ERROR(AdoptSignatures(analyze_, part, stop));
    return RunPlanTask(task, limits_, machine_, idle_checkers_, stop);
  }
  ASSIGN_OR_RETURN(TaskReport report, RunOnAnyCard(target, task, sink, stop));
  report.mutable_left_pending()->Add(left_pending.begin(), left_pending.end());
  return report;
}

StatusOr<TaskReport> Driver::RunOnAnyCard(const Target& target, Task& task,
                                          const FindingSink& sink,
                                          const std::stop_token& stop) {
  Status stored;
  bool has_stored = false;
  const FindingSink until_failure = [&](Findings findings) {
    has_stored =
        has_stored || !findings.results.empty() || !findings.verdicts.empty();
    if (stored.ok()) stored = sink(std::move(findings));
    return absl::IsUnavailable(stored) ? absl::AbortedError(stored.message())
                                       : stored;
  };
  ASSIGN_OR_RETURN(const auto card, cards_.Take(target, stop));
  v1::Device device = target.device;
  device.set_instance(card->address().instance);
  const TaskContext context{device,        *card,          task.programs,
                            task.settings, limits_,        machine_,
                            analyze_,      task.read_data, stop};
  TaskBuilds builds(context);
  StatusOr<TaskReport> report = RunOnCard(context, builds, task, until_failure);
  const bool is_lost = absl::IsUnavailable(report.status());
  if (report.ok() || is_lost)
    card->NoteProblem(MessageOf(is_lost ? report.status() : builds.loss()));
  // Each of these makes progress, so a task is not sent round for ever.
  const bool may_go_on =
      card->has_yielded() ||
      (is_lost && (has_stored || cards_.HasHealthyCard(target)));
  if (report.ok() || !may_go_on || !stored.ok()) return report;
  TaskReport interrupted;
  interrupted.set_interrupted(true);
  return interrupted;
}

StatusOr<TaskReport> Driver::RunOnCard(const TaskContext& context,
                                       TaskBuilds& builds, Task& task,
                                       const FindingSink& sink) {
  if (task.purpose == worker::OUTPUT) return RunOutputTask(context, builds);
  RETURN_IF_ERROR(AdoptDialects(context, builds, task.programs));
  if (task.purpose == worker::DIALECTS) return ReportDialects(task.programs);
  if (task.purpose == worker::JUDGE)
    return RunJudgeTask(context, task.judging, builds, idle_checkers_,
                        references_, sink);
  if (task.purpose == worker::MEASURE)
    return RunMeasureTask(context, builds, idle_checkers_, sink);
  return RunDriveTask(context, builds, idle_checkers_, sink);
}

StatusOr<worker::DriverReply> Driver::Examine(const Target& target,
                                              const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const auto card, cards_.Take(target, stop));
  v1::Device device = target.device;
  device.set_instance(card->address().instance);
  RETURN_IF_ERROR(card->StartWorker(device, limits_, machine_, stop));
  ASSIGN_OR_RETURN(const ScratchFolder folder, ScratchFolder::Create());
  worker::DriverRequest request;
  request.set_try_sandbox(folder.path() / "private");
  RETURN_IF_ERROR(WriteFile(request.try_sandbox(), "text"));
  ASSIGN_OR_RETURN(
      Answer answer,
      card->worker()->Ask(request, Seconds(limits_.device_seconds), stop));
  if (answer.failure) return Unavailable("{}", answer.failure->detail);
  *answer.reply.mutable_clock() = card->worker()->clock();
  return answer.reply;
}

StatusOr<worker::Features> Driver::Count(const PlannedKernel& kernel,
                                         const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const v1::Program program,
                   ConfineIncludes(kernel.program, expand_, stop));
  ASSIGN_OR_RETURN(const auto pass, machine_.Share(stop));
  return CheckerClient(InDialect(program, kernel.plan.dialect()), limits_,
                       idle_checkers_, kernel.read_data)
      .Count(kernel.name, kernel.plan, stop);
}

}  // namespace clharvest
