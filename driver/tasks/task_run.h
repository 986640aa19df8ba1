#pragma once

#include "driver/checker_client.h"
#include "driver/tasks/task_builds.h"

namespace clharvest {

// Does a task whose purpose is DRIVE, in as many workers as it takes.
StatusOr<TaskReport> RunDriveTask(const TaskContext& context,
                                  TaskBuilds& builds,
                                  IdlePool<CheckerProcess>& idle_checkers,
                                  const FindingSink& sink);

// Does a task whose purpose is MEASURE. Only a launch that breaks its card
// gives `sink` a row, since that must not be forgotten.
StatusOr<TaskReport> RunMeasureTask(const TaskContext& context,
                                    TaskBuilds& builds,
                                    IdlePool<CheckerProcess>& idle_checkers,
                                    const FindingSink& sink);

}  // namespace clharvest
