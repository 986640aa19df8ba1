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
  // See Workload.jitter.
  uint64_t jitter = 0;
};

struct Replay {
  // If a kernel failed, its outcome. The other members are then empty.
  std::optional<Ending> failure;
  // Of a single run, or of the candidate in a disputed pair.
  LaunchOutput output;

  // The rest are of timed runs. The reference has one for each of the
  // candidate's, or none.
  std::vector<v1::Sample> candidate;
  std::vector<v1::Sample> reference;
  std::optional<uint64_t> disputed_secret;
  int64_t launch_floor_ns = 0;
  v1::Result::Clock clock = v1::Result::CLOCK_UNSPECIFIED;
};

// Runs a launch once for its output. A program that `builds` holds already is
// not built again.
StatusOr<Replay> RunForOutput(const TaskContext& context, TaskBuilds& builds,
                              const PlannedLaunch& launch);

// Times a candidate, in turn with its reference if a second launch is given.
// `terms` has the candidate's runs and budget, and what is to be compared.
StatusOr<Replay> RunInTurns(const TaskContext& context, TaskBuilds& builds,
                            const std::vector<PlannedLaunch>& launches,
                            const worker::AlternateRequest& terms);

// Does a task whose purpose is OUTPUT. A kernel that fails is a refusal.
StatusOr<TaskReport> RunOutputTask(const TaskContext& context,
                                   TaskBuilds& builds);

}  // namespace clharvest
