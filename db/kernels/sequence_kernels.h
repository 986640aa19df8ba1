// Finds the stored kernels that the steps of a sequence name.
#pragma once

#include <vector>

#include "base/status.h"
#include "clharvest/v1/kernel.pb.h"
#include "clharvest/v1/result.pb.h"
#include "db/connection.h"
#include "db/kernels/kernel_sets.h"

namespace clharvest {

// Gives a program_digest to each step whose kernel is not in the program of
// every kernel in `firsts`. It must then be the only one of its name in
// `selected`.
Status LocateSteps(Connection& connection, const KernelSet& firsts,
                   const KernelSet& selected, v1::LaunchSpec& launch);

// Returns the ids of the kernels of all of a launch's steps. The first is
// `first`.
StatusOr<std::vector<int64_t>> KernelsOfSteps(Connection& connection,
                                              int64_t first,
                                              const v1::LaunchSpec& launch);

// Returns the ids of the rows of all the steps that were run with a result, in
// order. It fails if one has been removed.
StatusOr<std::vector<int64_t>> RowsOfSteps(Connection& connection,
                                           const v1::Result& result, int steps);

}  // namespace clharvest
