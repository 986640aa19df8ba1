// Solving the comparisons that decide which work-items do anything.
#pragma once

#include <set>
#include <vector>

#include "driver/planner/kernel_facts.h"

namespace clharvest {

// Returns the least number in (low, high] that `holds`, given that `high` does.
template <typename Predicate>
int64_t FirstThat(int64_t low, int64_t high, const Predicate& holds) {
  while (high - low > 1) {
    const int64_t middle = low + (high - low) / 2;
    (holds(middle) ? high : low) = middle;
  }
  return high;
}

// Sets those of the `fitted` slots that bound a guard to the least values with
// which it treats the last work-item as it does the first. `values` has one
// entry for each slot. Returns the slots that turned out to be such bounds.
std::set<size_t> FitToGuards(const KernelFacts& facts, const Shape& shape,
                             const std::set<size_t>& fitted,
                             std::vector<double>& values);

// Returns a mask for each slot, in which bit d is set if the slot is such a
// bound on the ids of dimension d.
std::vector<unsigned> BoundedDimensions(const KernelFacts& facts,
                                        const Shape& shape);

// The ids along `dimension` where accesses reach furthest: the edges of the
// range and of its outer groups, and both sides of each place where a guard
// turns.
std::vector<int64_t> EdgesAlong(size_t dimension, const KernelFacts& facts,
                                Bindings bindings);

}  // namespace clharvest
