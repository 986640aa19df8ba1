// The bytes that a plan stands for. They are the same on every machine, and
// stored plans rely on that: a change here needs a new Fill.
#pragma once

#include <cstdint>
#include <string>

#include "base/scalar_type.h"
#include "clharvest/v1/result.pb.h"

namespace clharvest {

// The content of the buffer, or the value, of argument `index`. Padding is
// zero.
std::string ArgumentBytes(const v1::LaunchPlan& plan, int index);

// Zeroes the unused fourth lane of three-lane vectors, to which a device may
// write anything.
void ClearPadding(VectorType type, std::string& buffer);

}  // namespace clharvest
