// Packs a kernel's arrays densely, as a program that allocates them would.
//
//   *(global float*)(bytes + x * a + y * b + z * c)
//
// Here a gets 4, b the bytes of a row and c those of a plane. Each stride is
// the least with which one step clears all that the inner ones span.
#pragma once

#include <set>
#include <vector>

#include "driver/planner/kernel_facts.h"

namespace clharvest {

// Sets those of the `free` slots that are only strides, where the formulas say
// what they span. `values` has one entry for each slot.
void FitStrides(const KernelFacts& facts, const Shape& shape,
                const std::set<size_t>& free, std::vector<double>& values);

}  // namespace clharvest
