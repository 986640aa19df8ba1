#pragma once

#include <optional>

#include "clharvest/worker/front_end.pb.h"

namespace clang {
class ASTContext;
}  // namespace clang

namespace clharvest {

// For a source that parsed without errors. Nothing if it could mean something
// else once its names are changed by macros, or could change the meaning of
// source that follows it, or if a device might see other code than we do.
std::optional<worker::OwnNames> OwnNamesOf(clang::ASTContext& context);

}  // namespace clharvest
