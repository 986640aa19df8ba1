// Recognises the first read of a compare-and-swap loop:
//
//   old = *p;
//   do { seen = old; old = atomic_cmpxchg(p, seen, f(seen)); } while (old !=
//   seen);
//
// That read is unordered with other work-items' atomics, but it is only a
// guess, which the swap confirms. So it is no data race.
#pragma once

#include <unordered_set>

#include "driver/analysis/data_flow.h"

namespace clharvest {

// Returns the reads that give a compare-and-swap its expected value, from the
// memory that it swaps.
std::unordered_set<const llvm::Instruction*> GuessesOfSwaps(
    const llvm::Function& kernel, const DataFlow& flow);

}  // namespace clharvest
