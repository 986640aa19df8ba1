// Lists the basic blocks that coverage counts.
//
// The IR is not optimised, so it has blocks that no compiler would keep: those
// that only jump on, and those behind a test of constants, as an inlined
// function with a literal argument leaves them. Neither kind counts.
#pragma once

#include <optional>
#include <vector>

#include "driver/analysis/analysis.h"
#include "driver/analysis/terms.h"

namespace clharvest {

// If a branch on `test` leads to more writes on one side only, returns the
// value that takes the other.
std::optional<bool> IdlesIf(const llvm::Instruction& test);

// Sets the blocks of `analysis` and of its facts. `blocks` are all of the
// kernel's, in reverse post-order.
void NoteBlocks(const std::vector<const llvm::BasicBlock*>& blocks,
                Terms& terms, Analysis& analysis);

}  // namespace clharvest
