// Giving one kernel the inputs that were planned for another. Pure functions.
#pragma once

#include "base/status.h"
#include "clharvest/v1/launch.pb.h"

namespace clharvest {

// Fails unless `own` leaves the inputs to the lender: it may name a kernel, and
// give shapes and the lengths of local buffers.
Status CheckOwnLaunch(const v1::LaunchSpec& own);

// The spec that fixes every argument of `signature` as `plan` has it, local
// buffers aside. Those may differ in number and place, and are as `own` says or
// else planned. The shapes are `own`'s, the kernel's required one or the
// plan's. A failure says how the signatures differ.
StatusOr<v1::LaunchSpec> BorrowLaunch(const v1::LaunchPlan& plan,
                                      const v1::Signature& signature,
                                      const v1::LaunchSpec& own);

// Whether `plan` has the arguments and the group that `signature` demands.
bool SuitsSignature(const v1::LaunchPlan& plan, const v1::Signature& signature);

// Whether the main inputs of the two are the same bytes of the same types.
bool SameInputs(const v1::LaunchPlan& first, const v1::LaunchPlan& second);

}  // namespace clharvest
