#pragma once

#include <cstdint>
#include <vector>

#include "clharvest/v1/service.pb.h"
#include "db/connection.h"

namespace clharvest {

struct ProgramKernels {
  int64_t program_id = 0;
  std::vector<int64_t> kernel_ids;
};

// The selected kernels that have a source. An origin, id or name that matches
// no kernel at all is NOT_FOUND, since it is most likely misspelt.
StatusOr<std::vector<ProgramKernels>> SelectKernels(
    Connection& connection, const v1::KernelSelection& selection, int64_t seed);

}  // namespace clharvest
