// Makes harder inputs for a check. The planner's numbers are mild, so that
// kernels run, but many wrong kernels give the right output on them.
#pragma once

#include "clharvest/v1/launch.pb.h"

namespace clharvest {

// Returns the plan with data of both signs and a wider range, and with a
// different number in each float that is passed by value. What the caller fixed
// stays as it is, and so do indices, bounds and divisors. The result may be an
// invalid launch.
v1::LaunchPlan WithWiderInputs(v1::LaunchPlan plan);

}  // namespace clharvest
