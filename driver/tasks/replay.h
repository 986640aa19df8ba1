// Running checked launches again, for their buffers or against one another.
#pragma once

#include <optional>
#include <vector>

#include "driver/judging/output_comparison.h"
#include "driver/tasks/task_builds.h"

namespace clharvest {

// The first kernel of one of a task's programs, with a plan that has the
// content of its data.
struct PlannedLaunch {
  size_t program = 0;
  const v1::LaunchPlan& plan;
};

struct Replay {
  // If a kernel failed, its outcome. The other members are then empty.
  std::optional<Ending> failure;
  // After one launch: its buffers.
  LaunchOutput output;
  // After two: their timed runs, in pairs.
  std::vector<v1::Sample> first;
  std::vector<v1::Sample> second;
  int64_t launch_floor_ns = 0;
  v1::Result::Clock clock = v1::Result::CLOCK_UNSPECIFIED;
};

// Runs one launch once for its output, or times two with the same inputs in
// turn. A program that `builds` holds already is not built again.
StatusOr<Replay> RunReplay(const TaskContext& context, TaskBuilds& builds,
                           const std::vector<PlannedLaunch>& launches);

// Does a task whose purpose is OUTPUT. A kernel that fails is a refusal.
StatusOr<TaskReport> RunOutputTask(const TaskContext& context,
                                   TaskBuilds& builds);

}  // namespace clharvest
