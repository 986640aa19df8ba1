// What a reference does with each of its buffers. Buffers are known by their
// places in the plan's workload. Pure functions.
#pragma once

#include <string>
#include <vector>

#include "base/status.h"
#include "driver/judging/trials/kernel_inputs.h"

namespace clharvest {

enum class BufferRole {
  // No step writes it.
  kInput,
  // One step writes it, and a later one only reads it.
  kIntermediate,
  kOutput,
};

std::vector<BufferRole> RolesOfBuffers(const v1::LaunchPlan& plan,
                                       const StepTraits& traits);

// Returns the place of the buffer that has this name, or that the only
// parameter of this name is given. A failure lists what there is.
StatusOr<int> FindBuffer(const v1::LaunchPlan& plan, const std::string& name);

// Returns the plan's entries for its buffers, in their order.
std::vector<v1::ArgumentPlan*> BuffersOf(v1::LaunchPlan& plan);

// Says which numbers lie behind each pointer to bytes, and gives those that are
// plain data numbers of that type. A buffer whose content would change its
// meaning is left as it is.
v1::LaunchPlan WithAccessTypes(v1::LaunchPlan plan, const StepTraits& traits,
                               const std::vector<KernelInput>& inputs);

// Gives random content to the buffers that are written and never read. An
// application's may hold the answer of its last launch.
v1::LaunchPlan WithoutStaleOutput(v1::LaunchPlan plan, const StepTraits& traits,
                                  const std::vector<KernelInput>& inputs);

}  // namespace clharvest
