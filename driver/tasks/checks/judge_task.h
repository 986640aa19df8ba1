// Judging candidates against one reference, on one device at one size.
#pragma once

#include "driver/checker_client.h"
#include "driver/tasks/checks/standard.h"
#include "driver/tasks/task_builds.h"

namespace clharvest {

// Does a task whose purpose is JUDGE. `sink` gets each verdict as it is
// reached.
StatusOr<TaskReport> RunJudgeTask(const TaskContext& context,
                                  const worker::Judging& terms,
                                  TaskBuilds& builds,
                                  IdlePool<CheckerProcess>& idle_checkers,
                                  ReferenceCache& cache,
                                  const FindingSink& sink);

}  // namespace clharvest
