// The other shapes that a check tries: sizes that the group does not divide,
// bounds below the range, tiny and non-square ranges, other loop counts, and
// padded rows. The group stays as it is, and the range always covers the
// bounds. Any of these may be invalid for the reference. Pure functions.
#pragma once

#include <vector>

#include "driver/judging/trials/kernel_inputs.h"

namespace clharvest {

// What can be known of a changed launch.
enum class Latitude {
  // Nothing simulates it, so only bounds and loop counts go down.
  kBlind,
  // Its buffers keep their lengths, so nothing goes up.
  kSmaller,
  // Its buffers get the lengths that the simulation finds.
  kAny,
};

// Each entry has a few launches, of which the first valid one is to be taken.
// The first entry is a few ragged groups, which is quick to simulate.
std::vector<std::vector<v1::LaunchPlan>> OtherShapes(
    const v1::LaunchPlan& plan, const std::vector<KernelInput>& inputs,
    Latitude latitude);

// Whether it is a bound or a loop count.
bool IsSize(const KernelInput& input);

// Returns the plan with another number for such a size, and a range to suit.
v1::LaunchPlan WithSize(const v1::LaunchPlan& plan,
                        const std::vector<KernelInput>& inputs,
                        const KernelInput& size, double number);

// Returns a mask in which bit d is set if a value bounds dimension d of the
// first step.
unsigned BoundedDimensions(const std::vector<KernelInput>& inputs);

}  // namespace clharvest
