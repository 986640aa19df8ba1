// A plan's workload is the part of it that a device runs: buffers, and steps
// that use them. It has nothing of what the planner or the checker found.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "clharvest/worker/workload.pb.h"

namespace clharvest {

// In these templates, `Launch` is a LaunchPlan or a LaunchSpec.

// Whether it is a sequence, or has named buffers.
template <typename Launch>
bool IsComposite(const Launch& launch) {
  return !launch.steps().empty() || !launch.buffers().empty();
}

// A launch that is no sequence is its own only step.
template <typename Launch>
int StepCount(const Launch& launch) {
  return std::max(launch.steps_size(), 1);
}

template <typename Launch>
const Launch& StepOf(const Launch& launch, int step) {
  return launch.steps().empty() ? launch : launch.steps(step);
}

template <typename Launch>
Launch& MutableStep(Launch& launch, int step) {
  return launch.steps().empty() ? launch : *launch.mutable_steps(step);
}

// Whether it is a buffer or an image that is neither NULL nor a view.
bool HasOwnBuffer(const v1::ArgumentPlan& argument);

// Returns the place of a named buffer, or -1.
int PlaceOfBuffer(const v1::LaunchPlan& plan, std::string_view name);

// The named buffers come first. Each other buffer or image argument becomes a
// buffer that is named as its parameter is, or in a sequence as in "step1.out".
// The plan must be sound.
worker::Workload WorkloadOf(const v1::LaunchPlan& plan);

// Returns one step as a plan of its own, with the named buffers that it views.
// Its views have their lengths.
v1::LaunchPlan StepAlone(const v1::LaunchPlan& plan, int step);

// Returns the work-items of all steps together.
int64_t WorkItemsOf(const v1::LaunchPlan& plan);

// Returns the content of one argument of a step: that of the buffer which it
// names, or else its own.
const v1::ArgumentPlan& ContentOf(const worker::Workload& workload,
                                  const worker::Workload::Argument& argument);

// Returns the places, in the plan's workload, of the buffers that the planner
// saw no read of. It returns none if the kernel was not analysed, or the plan
// is composite.
std::vector<int> UnreadBuffers(const v1::LaunchPlan& plan);

}  // namespace clharvest
