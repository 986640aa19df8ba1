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

// Thread-safe. Tasks build, plan and check side by side; timed runs wait until
// they are alone. Workers stay warm between tasks and end with this object.
class Driver {
 public:
  Driver(const Limits& limits, Machine& machine, IncludeExpander expand)
      : limits_(limits), machine_(machine), expand_(std::move(expand)) {}

  // Discovered on first use, and again for as long as a runtime is failing.
  StatusOr<DeviceCatalog> Devices(const std::stop_token& stop);

  // Gives `sink` the task's rows a few at a time. A crash, hang or OpenCL error
  // is a result, and the remaining launches go on in a new worker. An error
  // status means that `sink` or the machine failed, that `stop` was requested,
  // or, if it is UNAVAILABLE, that the device is unhealthy. So that it can mean
  // nothing else, that code from `sink` becomes ABORTED.
  StatusOr<TaskReport> Run(const Target& target, Task task,
                           const FindingSink& sink,
                           const std::stop_token& stop);

  // The features of DynamicCountsSpace().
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
  IdlePool<CheckerProcess> idle_checkers_;
  std::mutex mutex_;
  std::optional<DeviceCatalog> catalog_;
  std::map<std::string, IdlePool<DeviceWorker>> idle_;
  // By device name, until a task succeeds there.
  std::map<std::string, std::string> problems_;
};

}  // namespace clharvest
