#include "driver/driver.h"

#include "driver/task_run.h"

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

StatusOr<TaskReport> Driver::Run(const v1::Device& device,
                                 const DeviceAddress& address, const Task& task,
                                 PlanCache& plans, const FindingSink& sink,
                                 const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  IdlePool<DeviceWorker>& idle = idle_[fmt::format(
      "{} {} {}", address.library, address.position, device.name())];
  lock.unlock();

  std::unique_ptr<DeviceWorker> worker = idle.Take();
  Status stored;
  StatusOr<TaskReport> report =
      RunTask({device, address, task, limits_, machine_, stop}, worker,
              idle_checkers_, plans, [&](std::vector<Finding> findings) {
                if (stored.ok()) stored = sink(std::move(findings));
                return stored;
              });
  if (worker != nullptr && worker->healthy() &&
      worker->uses() < kUsesPerWorker) {
    idle.Return(std::move(worker));
  }
  lock.lock();
  if (report.ok() || (stored.ok() && absl::IsUnavailable(report.status()))) {
    problems_[device.name()] = MessageOf(report.status());
  }
  return report;
}

}  // namespace clharvest
