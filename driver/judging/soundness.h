// Validates messages from workers and other machines before anything relies on
// their form. It cannot tell whether their content is true. These are pure
// functions.
#pragma once

#include "clharvest/worker/driver.pb.h"
#include "clharvest/worker/trial.pb.h"

namespace clharvest {

// Returns whether the plan's shapes agree and are not empty, and its buffers
// can be laid out.
bool IsSoundPlan(const v1::LaunchPlan& plan);

bool IsSoundReply(const worker::DriverRequest& request,
                  const worker::DriverReply& reply);

// Whether they describe the arguments of this step.
bool AreSoundTraits(const worker::KernelTraits& traits,
                    const v1::LaunchPlan& step);

// Whether the lane lies in a buffer of the plan, and has the bytes of its type.
bool IsSoundLane(const worker::DifferingLane& lane, const v1::LaunchPlan& plan);

}  // namespace clharvest
