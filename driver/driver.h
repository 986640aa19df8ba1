// Builds and runs programs on this machine's devices.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "base/limits.h"
#include "base/process/machine.h"
#include "base/threads/idle_pool.h"
#include "driver/checker_client.h"
#include "driver/devices/device_catalog.h"
#include "driver/devices/device_worker.h"
#include "driver/sources/include_confinement.h"
#include "driver/task.h"

namespace clharvest {

// Runs tasks on this machine. Thread-safe: tasks build, plan and do their
// output runs side by side, while timed runs wait until they are alone. The
// driver owns its workers, which stay warm between tasks. The Machine must
// outlive it.
class Driver {
 public:
  Driver(const Limits& limits, Machine& machine, IncludeExpander expand,
         SourceAnalyzer analyze)
      : limits_(limits),
        machine_(machine),
        expand_(std::move(expand)),
        analyze_(std::move(analyze)) {}

  // Returns this machine's devices. They are discovered on first use, and again
  // on each call for as long as a runtime is failing.
  StatusOr<DeviceCatalog> Devices(const std::stop_token& stop);

  // Runs the task, and gives `sink` its rows a few at a time. A crash, hang or
  // OpenCL error is a result, and the remaining launches go on in a new worker.
  // An error status means that `sink` or the machine failed, or that `stop` was
  // requested. UNAVAILABLE means only that the device is unhealthy, so that
  // code from `sink` is changed to ABORTED.
  StatusOr<TaskReport> Run(const Target& target, Task task,
                           const FindingSink& sink,
                           const std::stop_token& stop);

  // Simulates the launch, and returns its features in DynamicCountsSpace().
  StatusOr<worker::Features> Count(const PlannedKernel& kernel,
                                   const std::stop_token& stop);

 private:
  // Lends a warm worker of the device, or null, and notes the device's health.
  Status WithWorker(
      const Target& target,
      const std::function<Status(std::unique_ptr<DeviceWorker>&)>& use);

  Limits limits_;
  Machine& machine_;
  IncludeExpander expand_;
  SourceAnalyzer analyze_;
  IdlePool<CheckerProcess> idle_checkers_;
  std::mutex mutex_;
  std::optional<DeviceCatalog> catalog_;
  std::map<std::string, IdlePool<DeviceWorker>> idle_;
  // Why each unhealthy device failed, by its name. A task that succeeds there
  // clears the entry.
  std::map<std::string, std::string> problems_;
};

}  // namespace clharvest
