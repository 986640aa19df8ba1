// A runtime's compiler must read the system's files, and so could quote them in
// a build log. It therefore gets only includes that cannot leave the program.
#pragma once

#include <functional>
#include <stop_token>
#include <vector>

#include "base/status.h"
#include "clharvest/worker/front_end.pb.h"

namespace clharvest {

// This has the signature of FrontEnd::Inclusions().
using IncludeExpander = std::function<StatusOr<std::vector<worker::Inclusion>>(
    const v1::Program&, const std::stop_token&)>;

// Rewrites a canonical program so that, whichever branches a device takes, each
// include has a relative name without "..". One that would leave the program
// gets a name that no compiler finds, which does no harm on an inactive line.
// `expand` is called only if macros piece a name together.
StatusOr<v1::Program> ConfineIncludes(const v1::Program& program,
                                      const IncludeExpander& expand,
                                      const std::stop_token& stop);

}  // namespace clharvest
