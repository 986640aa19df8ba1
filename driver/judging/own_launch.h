// A candidate's own launch says how to run it on the reference's inputs. Its
// sizes may be expressions of the reference's arguments. Pure functions.
#pragma once

#include "base/limits.h"
#include "base/status.h"
#include "clharvest/v1/launch.pb.h"

namespace clharvest {

// Fails unless `own` leaves the inputs to the reference. It may name kernels,
// and give shapes and the lengths of local buffers. If either side is a
// sequence, it may also give values, views and scratch buffers.
Status CheckOwnLaunch(const v1::LaunchSpec& own, bool reference_has_steps,
                      const Limits& limits);

// Returns `own` with numbers in place of its expressions. They may name the
// reference's scalar arguments, range_x, range_y and range_z for its global
// size, and group_x, group_y and group_z for its group.
StatusOr<v1::LaunchSpec> ResolveFormulas(v1::LaunchSpec own,
                                         const v1::LaunchPlan& reference);

// Whether its first step has a global size that does not follow the
// reference's.
bool HasFixedRange(const v1::LaunchSpec& own);

}  // namespace clharvest
