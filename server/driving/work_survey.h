// Counts how much of a drive request is left to do.
#pragma once

#include <vector>

#include "db/kernels/kernel_sets.h"
#include "server/driving/pending_work.h"

namespace clharvest {

// Returns the kernels in `selected` that the launch spec is for. Fails unless
// it suits all of those. The steps of a sequence are given their programs.
StatusOr<KernelSet> KernelsForLaunch(Connection& connection,
                                     const KernelSet& selected,
                                     v1::LaunchSpec& launch);

// Returns the launches of its own that a kernel is to be run with. Those that
// were captured count only under that input rule, and the others only under
// another.
std::vector<v1::LaunchSpec> OwnLaunchesToRun(Connection& connection, int64_t id,
                                             const v1::DriveSettings& settings);

// Returns whether a kernel that has none of those is run at the request's
// sizes.
bool RunsWithoutOwnLaunch(const v1::DriveSettings& settings);

// Returns whether the spec is for this kernel. It is true for a nameless row,
// which may yet turn out to be the kernel that the spec names.
bool IsForKernel(const v1::LaunchSpec& launch, const v1::Kernel& kernel);

struct Survey {
  // The kernels that have work left on some device.
  KernelSet kernels;
  int64_t all_launches = 0;
  int64_t pending_launches = 0;
  int64_t skipped_launches = 0;
};

Survey SurveyWork(Connection& connection, const KernelSet& selected,
                  const std::vector<DeviceWork>& devices);

}  // namespace clharvest
