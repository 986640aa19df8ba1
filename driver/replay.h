// Running launches again, for their buffers or against one another.
#pragma once

#include <optional>
#include <vector>

#include "driver/judging/output_comparison.h"
#include "driver/task_builds.h"

namespace clharvest {

struct Replay {
  // The kernel's own failure, in place of the rest.
  std::optional<Ending> failure;
  // Of one kernel.
  LaunchOutput output;
  // Of two: their timed runs, in pairs.
  std::vector<v1::Sample> first;
  std::vector<v1::Sample> second;
};

// Runs one kernel once for its output, or times two with the same inputs in
// turn. The context's task has their programs, in order.
StatusOr<Replay> RunReplay(const TaskContext& context,
                           std::unique_ptr<DeviceWorker>& worker,
                           const std::vector<const PlannedKernel*>& kernels);

}  // namespace clharvest
