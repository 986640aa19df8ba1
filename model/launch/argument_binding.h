// Matches what a client gave for one argument to its parameter. Pure.
#pragma once

#include "base/status.h"
#include "clharvest/v1/launch.pb.h"

namespace clharvest {

// Puts all content in `fills`, and in `elements` the length that the spec
// implies. A spec that was `captured` has only bytes, so a buffer need not hold
// whole elements, and a value of zeros is a NULL pointer.
Status BindArgument(const v1::Argument& argument, bool captured,
                    v1::ArgumentSpec& spec);

}  // namespace clharvest
