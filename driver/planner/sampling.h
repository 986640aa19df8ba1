// Which part of a launch to simulate when all of it would take too long.
#pragma once

#include <cstddef>
#include <vector>

#include "driver/planner/kernel_facts.h"
#include "driver/planner/simulator.h"

namespace clharvest {

// Units as in Trial, most telling first.
struct Sampling {
  std::vector<Point> units;
  size_t required = 0;
  // For each unit, whether it is one of those that are spread evenly.
  std::vector<bool> fair;
};

enum class Effort {
  // Enough to compare candidates.
  kGlance,
  // Enough to size buffers by.
  kThorough,
  kWhole,
};

// The edges, where accesses reach furthest; `pinned` items; units spread evenly
// over the range; and neighbours along each axis, which race if any do. Empty
// for kWhole.
Sampling ChooseUnits(const KernelFacts& facts, const v1::LaunchPlan& plan,
                     Effort effort, const std::vector<Point>& pinned);

// The share of the launch's work-items that write output. Exact if the trace
// covers them all.
double ActiveFraction(const Sampling& sampling, const Trace& trace,
                      int64_t launch_items);

}  // namespace clharvest
