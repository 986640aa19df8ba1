// Builds and runs programs on this machine's devices.
#pragma once

#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "base/limits.h"
#include "base/process/machine.h"
#include "base/threads/idle_pool.h"
#include "driver/checker_client.h"
#include "driver/devices/card_pool.h"
#include "driver/sources/include_confinement.h"
#include "driver/tasks/checks/standard.h"
#include "driver/tasks/task_builds.h"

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
  // code from `sink` is changed to ABORTED. If the task loses its card and may
  // get further on another, the report says that it was interrupted.
  StatusOr<TaskReport> Run(const Target& target, Task task,
                           const FindingSink& sink,
                           const std::stop_token& stop);

  // Has a worker on one of the target's cards say what it made of the clock,
  // and try what the sandbox should refuse. The reply has both.
  StatusOr<worker::DriverReply> Examine(const Target& target,
                                        const std::stop_token& stop);

  // Simulates the launch, and returns its features in DynamicCountsSpace().
  StatusOr<worker::Features> Count(const PlannedKernel& kernel,
                                   const std::stop_token& stop);

 private:
  StatusOr<TaskReport> RunOnAnyCard(const Target& target, Task& task,
                                    const FindingSink& sink,
                                    const std::stop_token& stop);
  StatusOr<TaskReport> RunOnCard(const TaskContext& context, TaskBuilds& builds,
                                 Task& task, const FindingSink& sink);

  Limits limits_;
  Machine& machine_;
  IncludeExpander expand_;
  SourceAnalyzer analyze_;
  IdlePool<CheckerProcess> idle_checkers_;
  ReferenceCache references_;
  CardPool cards_;
  std::mutex mutex_;
  std::optional<DeviceCatalog> catalog_;
};

}  // namespace clharvest
