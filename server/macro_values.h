// A guessed constant may parse and still be wrong: a tile too small for the
// group, or a length that idles most work-items. This tries other numbers, and
// has the planner say which give sound launches.
#pragma once

#include <stop_token>

#include "clharvest/worker/front_end.pb.h"
#include "server/resources.h"

namespace clharvest {

// `guessed` is what the front end inferred for `program`. Returns the analysis
// with the best inferred_options that were found. Without the checker, that is
// `guessed`.
StatusOr<worker::Analysis> WithNumbersThatPass(Resources& resources,
                                               const v1::Program& program,
                                               const worker::Analysis& guessed,
                                               const std::stop_token& stop);

}  // namespace clharvest
