// Gives one kernel (the borrower) the inputs that were planned for another (the
// lender), as a check does for its candidates. These are pure functions.
#pragma once

#include "base/status.h"
#include "clharvest/v1/launch.pb.h"

namespace clharvest {

// Fails unless `own`, the borrower's launch spec, leaves the inputs to the
// lender. It may only name a kernel, and give shapes and the lengths of local
// buffers.
Status CheckOwnLaunch(const v1::LaunchSpec& own);

// Returns the spec that gives every argument of `signature` the content that it
// has in `plan`, except for local buffers. Those may differ in number and
// position, and are as `own` says or else left to the planner. The shapes come
// from `own`, else from the kernel's required work-group size, else from the
// plan. A failure says how the signatures differ.
StatusOr<v1::LaunchSpec> BorrowLaunch(const v1::LaunchPlan& plan,
                                      const v1::Signature& signature,
                                      const v1::LaunchSpec& own);

// Returns whether `plan` has the arguments and the work-group size that
// `signature` demands.
bool SuitsSignature(const v1::LaunchPlan& plan, const v1::Signature& signature);

// Returns whether the two plans' main inputs are the same bytes of the same
// types.
bool SameInputs(const v1::LaunchPlan& first, const v1::LaunchPlan& second);

}  // namespace clharvest
