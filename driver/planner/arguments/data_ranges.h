// Numbers that suit what a kernel compares them with, or looks up with them.
#pragma once

#include <optional>
#include <vector>

#include "driver/planner/recipe.h"

namespace clharvest {

// For integers in memory that index something of a fixed length: all that stay
// inside it. For `table[x[i] + 100]` they start at -100.
std::optional<Choice> IndicesThatFit(const PlanTarget& problem, size_t slot);

// Returns data that lies on both sides of the constants that the slot is
// compared with, or values at each side.
std::vector<Choice> AroundThresholds(const PlanTarget& problem, size_t slot);

}  // namespace clharvest
