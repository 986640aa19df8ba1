#pragma once

#include <string_view>

namespace clharvest {

// Returns newer_builtins.cl, which the build puts in the program.
std::string_view NewerBuiltins();

}  // namespace clharvest
