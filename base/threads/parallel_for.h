#pragma once

#include <cstddef>
#include <functional>

#include "base/status.h"

namespace clharvest {

// Calls `body` for 0 to `count` - 1, starting them in order on up to `threads`
// threads, of which the caller's is one. After a failure no more are started,
// and the first failure is returned. An exception counts as a failure.
Status ParallelFor(size_t count, int threads,
                   const std::function<Status(size_t)>& body);

// Returns the number of cores that this process may run on.
int AvailableCores();

// Returns what `step` returns, or INTERNAL if it throws.
Status Guarded(const std::function<Status()>& step);

}  // namespace clharvest
