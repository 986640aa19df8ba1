#pragma once

#include <string>

#include "clharvest/v1/kernel.pb.h"

namespace clharvest {

// Returns build options that define the names which a canonical program lacks.
// They are empty if it parses as it is, or if none are found that make it
// parse.
std::string InferMacros(const v1::Program& program);

}  // namespace clharvest
