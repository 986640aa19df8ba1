// How much of a request is left to do.
#pragma once

#include <vector>

#include "db/kernels/kernel_sets.h"
#include "server/driving/pending_work.h"

namespace clharvest {

// Those of `selected` that the launch spec is for. Fails unless it suits them
// all.
StatusOr<KernelSet> KernelsForLaunch(Connection& connection,
                                     const KernelSet& selected,
                                     const v1::LaunchSpec& launch);

// A nameless row may yet turn out to be the kernel that is wanted.
bool IsForKernel(const v1::LaunchSpec& launch, const v1::Kernel& kernel);

struct Survey {
  // Those with work left on some device.
  KernelSet kernels;
  int64_t all_launches = 0;
  int64_t pending_launches = 0;
  int64_t skipped_launches = 0;
};

Survey SurveyWork(Connection& connection, const KernelSet& selected,
                  const std::vector<DeviceWork>& devices);

}  // namespace clharvest
