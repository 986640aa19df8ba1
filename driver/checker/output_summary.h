#pragma once

#include "driver/checker/memory/shadow.h"
#include "driver/checker/memory/trial_memory.h"

namespace clharvest {

// Puts what a finished trial wrote to its buffers and images in the trace: the
// bytes, their hash, whether any changed, and how many floats are finite.
void SumUpOutput(const TrialMemory& memory, const Shadow& global_shadow,
                 Trace& trace);

}  // namespace clharvest
