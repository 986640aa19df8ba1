#pragma once

#include "base/limits.h"
#include "base/status.h"
#include "clharvest/v1/service.pb.h"

namespace clharvest {

// Checks a request's settings and fills in every default. Sizes come back
// canonical and without repeats, and `workers` at most `max_workers`.
StatusOr<v1::DriveSettings> CompleteSettings(v1::DriveSettings settings,
                                             const Limits& limits,
                                             int max_workers);

}  // namespace clharvest
