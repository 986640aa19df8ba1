#pragma once

#include <cstdint>
#include <optional>

#include "clharvest/v1/service.pb.h"
#include "db/kernels/kernel_sets.h"

namespace clharvest {

enum class Sources { kNeeded, kOptional };

// An origin, id or name that matches no kernel at all is NOT_FOUND, since it is
// most likely misspelt.
StatusOr<KernelSet> SelectKernels(Connection& connection,
                                  const v1::KernelSelection& selection,
                                  int64_t seed,
                                  Sources sources = Sources::kNeeded);

// Nothing if the kernel or its source has been removed.
std::optional<int64_t> ProgramOf(Connection& connection, int64_t kernel_id);

}  // namespace clharvest
