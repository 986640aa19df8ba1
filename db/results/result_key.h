// The identity of a result. These digests are stored, so they must never
// change; a new setting is added as a field that is empty at its default.
//
// A kernel's results fall into scopes, and a scope's into series. Within a
// series a higher attempt replaces a lower one. An outcome that holds for every
// size, such as a failed build, has its scope for a series, and it replaces and
// is replaced by attempts in every series of that scope. The exception is an
// attempt that judged the kernel's output: only another such attempt replaces
// it, and it stands for the later failures of its series and host.
#pragma once

#include <cstdint>
#include <string>

#include "clharvest/v1/result.pb.h"

namespace clharvest {

// Of the driver, the device's name, the dataset, the input rule and the
// runtime's variables.
std::string ScopeOf(const v1::Result& result);

// Of the scope, the requested size, the plan's step and the settings that
// change the measurement.
std::string SeriesOf(const v1::Result& result);

// The scope and series of a result from another tool. It is kept apart from
// ours, whose clock differs, and from other hosts'. `source` keeps a finished
// mean apart from all else; it is empty for launches, which are pooled.
std::string ImportedSeriesOf(const v1::Result& result,
                             const std::string& source);

// Unique to one row.
std::string ResultKey(int64_t kernel_id, const std::string& series,
                      int64_t attempt);

}  // namespace clharvest
