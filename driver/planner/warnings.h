// Why a valid plan may be unlike the kernel's real use.
#pragma once

#include <string>
#include <vector>

#include "driver/planner/search.h"

namespace clharvest {

// `chosen` is the recipe that the launch was drafted from. `smaller` is its
// launch at a smaller size, or null. There are none for a launch of which the
// planner chose nothing.
std::vector<std::string> WarningsOf(const PlanTarget& problem,
                                    const Recipe& chosen,
                                    const Assessment& launch,
                                    const Assessment* smaller);

}  // namespace clharvest
