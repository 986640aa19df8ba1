// What a kernel's code says about the numbers that it expects. A check chooses
// its inputs by this.
#pragma once

#include "driver/analysis/data_flow.h"
#include "driver/planner/kernel_facts.h"

namespace clharvest {

// Sets Use::thresholds and KernelFacts::accessed_as.
void NoteDataTraits(const llvm::Function& kernel, const DataFlow& flow,
                    KernelFacts& facts);

}  // namespace clharvest
