// Judging candidates against one reference, on one device at one size. Each
// candidate is run on the reference's inputs, seed by seed, until its output
// differs. One that always matches is then timed in turn with the reference.
#pragma once

#include "driver/checker_client.h"
#include "driver/tasks/task_builds.h"

namespace clharvest {

// Does a task whose purpose is JUDGE. `sink` gets each verdict as it is
// reached.
StatusOr<TaskReport> RunJudgeTask(const TaskContext& context,
                                  const worker::Judging& terms,
                                  TaskBuilds& builds,
                                  IdlePool<CheckerProcess>& idle_checkers,
                                  const FindingSink& sink);

}  // namespace clharvest
