#pragma once

#include <cstdint>
#include <optional>

#include "clharvest/v1/service.pb.h"
#include "db/kernels/kernel_sets.h"

namespace clharvest {

// Whether a kernel must have a source to be selected.
enum class Sources { kNeeded, kOptional };

// Returns the kernels that `selection` picks; `seed` decides a sample. An
// origin, id or name that matches no kernel at all is NOT_FOUND, since it is
// most likely misspelt.
StatusOr<KernelSet> SelectKernels(Connection& connection,
                                  const v1::KernelSelection& selection,
                                  int64_t seed,
                                  Sources sources = Sources::kNeeded);

// Returns the id of the kernel's program, or nothing if the kernel or its
// source has been removed.
std::optional<int64_t> ProgramOf(Connection& connection, int64_t kernel_id);

}  // namespace clharvest
