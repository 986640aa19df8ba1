// Tells apart the integers that end loops, by what their counters index.
//
//   for (k = -r; k <= r; ++k) sum += in[x + k];                 a radius
//   for (k = 0; k < n; ++k) sum += in[x + k];                   taps
//   for (k = 0; k < n; ++k) out[(y * w + x) * n + k] = 0;       channels
//   for (k = 0; k < n; ++k) c += a[y * n + k] * b[k * w + x];   a depth
//
// The method is to evaluate the kernel's formulas at an ordinary work-item, and
// see how they move with a counter, an id or an argument. Where that leaves a
// tie, the parameter's name breaks it.
#pragma once

#include "driver/planner/kernel_facts.h"

namespace clharvest {

// Sets Use::meaning. The facts must have their loops, guards and sites.
void NoteMeanings(KernelFacts& facts);

}  // namespace clharvest
