// The identity of a result. These digests are stored, so they must never
// change; a new setting is added as a field that is empty at its default.
//
// A kernel's results are grouped into scopes (one device and input rule), and a
// scope's into series (one size and its settings). Within a series, a higher
// attempt replaces a lower one.
//
// An outcome that holds for every size, such as a failed build, uses its scope
// as its series. It replaces, and is replaced by, attempts in every series of
// that scope.
//
// The exception is an attempt that judged the kernel's output. Only another
// such attempt replaces it, and it stands in place of later failures in its
// series on its host.
#pragma once

#include <cstdint>
#include <string>

#include "clharvest/v1/result.pb.h"

namespace clharvest {

// Returns a digest of the `driver` column, the device's name, the dataset, the
// input rule and the runtime's variables.
std::string ScopeOf(const v1::Result& result);

// Returns text that is equal for results whose times were taken in one way. It
// is empty for transfers from pageable memory, which other tools timed too.
std::string TimingModeOf(const v1::Result& result);

// Returns a digest of the scope, the requested size, the plan's step and the
// settings that change the measurement.
std::string SeriesOf(const v1::Result& result);

// Returns the digest that serves as both scope and series for a result from
// another tool. It differs from those of our results, whose clock differs, and
// from other hosts'. `source` keeps a finished mean apart from all else; it is
// empty for launches, which are pooled.
std::string ImportedSeriesOf(const v1::Result& result,
                             const std::string& source);

// Returns the key that is unique to one row.
std::string ResultKey(int64_t kernel_id, const std::string& series,
                      int64_t attempt);

}  // namespace clharvest
