#pragma once

#include "driver/checker_client.h"
#include "driver/task_builds.h"

namespace clharvest {

// One task from start to end, in as many workers as it takes. `worker` may be
// null, and is left as the last one.
StatusOr<TaskReport> RunTask(const TaskContext& context,
                             std::unique_ptr<DeviceWorker>& worker,
                             IdlePool<CheckerProcess>& idle_checkers,
                             const FindingSink& sink);

}  // namespace clharvest
