// The part of a kernel's facts that a check needs outside the checker.
#pragma once

#include "clharvest/worker/trial.pb.h"
#include "driver/planner/kernel_facts.h"
#include "driver/planner/shape.h"

namespace clharvest {

// `facts` must have been analysed. Bounds are found at `shape`.
worker::KernelTraits TraitsOf(const KernelFacts& facts, const Shape& shape);

}  // namespace clharvest
