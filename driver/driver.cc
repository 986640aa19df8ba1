#include "driver/driver.h"

#include "driver/tasks/candidate_judge.h"
#include "driver/tasks/replay.h"
#include "driver/tasks/task_dialects.h"
#include "driver/tasks/task_plans.h"
#include "driver/tasks/task_run.h"

namespace clharvest {
namespace {

// Bounds what a runtime's leaks and caches can grow to.
constexpr int kUsesPerWorker = 500;

}  // namespace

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
  for (v1::Device& device : catalog.devices)
    device.set_problem(problems_[device.name()]);
  return catalog;
}

StatusOr<TaskReport> Driver::Run(const Target& target, Task task,
                                 const FindingSink& sink,
                                 const std::stop_token& stop) {
  for (ProgramTask& part : task.programs) {
    ASSIGN_OR_RETURN(part.program,
                     ConfineIncludes(part.program, expand_, stop));
  }
  if (task.purpose == worker::PLAN)
    return RunPlanTask(task, limits_, machine_, idle_checkers_, stop);
  Status stored;
  const FindingSink until_failure = [&](Findings findings) {
    if (stored.ok()) stored = sink(std::move(findings));
    return absl::IsUnavailable(stored) ? absl::AbortedError(stored.message())
                                       : stored;
  };
  StatusOr<TaskReport> report;
  RETURN_IF_ERROR(WithWorker(target, [&](auto& worker) -> Status {
    const TaskContext context{
        target.device, target.address, task.programs, task.settings,
        limits_,       machine_,       analyze_,      stop};
    TaskBuilds builds(context, worker);
    if (task.purpose != worker::OUTPUT)
      RETURN_IF_ERROR(AdoptDialects(context, builds, task.programs));
    if (task.purpose == worker::DIALECTS) {
      report = ReportDialects(task.programs);
    } else if (task.purpose == worker::JUDGE) {
      report = RunJudgeTask(context, task.judging, builds, idle_checkers_,
                            until_failure);
    } else if (task.purpose == worker::OUTPUT) {
      report = RunOutputTask(context, builds);
    } else {
      report = RunDriveTask(context, builds, idle_checkers_, until_failure);
    }
    return report.status();
  }));
  return report;
}

StatusOr<worker::Features> Driver::Count(const PlannedKernel& kernel,
                                         const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const v1::Program program,
                   ConfineIncludes(kernel.program, expand_, stop));
  ASSIGN_OR_RETURN(const auto pass, machine_.Share(stop));
  return CheckerClient(InDialect(program, kernel.plan.dialect()), limits_,
                       idle_checkers_)
      .Count(kernel.name, kernel.plan, stop);
}

Status Driver::WithWorker(
    const Target& target,
    const std::function<Status(std::unique_ptr<DeviceWorker>&)>& use) {
  std::unique_lock lock(mutex_);
  IdlePool<DeviceWorker>& idle =
      idle_[fmt::format("{} {} {}", target.address.library,
                        target.address.position, target.device.name())];
  lock.unlock();

  std::unique_ptr<DeviceWorker> worker = idle.Take();
  Status status = use(worker);
  if (worker != nullptr && worker->healthy() &&
      worker->uses() < kUsesPerWorker) {
    idle.Return(std::move(worker));
  }
  lock.lock();
  if (status.ok() || absl::IsUnavailable(status))
    problems_[target.device.name()] = MessageOf(status);
  return status;
}

}  // namespace clharvest
