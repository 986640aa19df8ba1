// The planner's numbers are mild, so that kernels run. Many wrong kernels are
// right on them.
#pragma once

#include "clharvest/v1/launch.pb.h"

namespace clharvest {

// The plan with data of both signs and a wider range, and with a different
// number in each float that is passed by value. What the caller gave, and what
// addresses, bounds or divides, stays as it is. The result may be invalid.
v1::LaunchPlan WithWiderInputs(v1::LaunchPlan plan);

}  // namespace clharvest
