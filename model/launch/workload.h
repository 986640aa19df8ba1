// A plan's workload is the part of it that a device runs: named buffers, and
// steps that use them. It has nothing of what the planner or the checker found.
#pragma once

#include <vector>

#include "clharvest/worker/workload.pb.h"

namespace clharvest {

// Returns a workload of one step. Each buffer or image argument of the plan
// becomes a buffer that is named as its parameter is.
worker::Workload WorkloadOf(const v1::LaunchPlan& plan);

// Returns the content of one argument of a step: that of the buffer which it
// names, or else its own.
const v1::ArgumentPlan& ContentOf(const worker::Workload& workload,
                                  const worker::Workload::Argument& argument);

// Returns the places, in the plan's workload, of the buffers that the planner
// saw no read of. It returns none if the kernel was not analysed.
std::vector<int> UnreadBuffers(const v1::LaunchPlan& plan);

}  // namespace clharvest
