#pragma once

#include <optional>

#include "clharvest/worker/front_end.pb.h"

namespace clang {
class ASTContext;
}  // namespace clang

namespace clharvest {

// Returns the names that a merged build must rename, for a source that parsed
// without errors. Returns nothing if merging is unsafe: if the source could
// mean something else once macros change its names, if it could change the
// meaning of source that follows it, or if a device might see other code than
// we do.
std::optional<worker::OwnNames> OwnNamesOf(clang::ASTContext& context);

}  // namespace clharvest
