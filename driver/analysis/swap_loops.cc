#include "driver/analysis/swap_loops.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

#include <vector>

namespace clharvest {
namespace {

// Follows the swap's expected value back through casts and private variables.
void AddGuessesOf(const llvm::Instruction& swap, const llvm::Function& kernel,
                  const DataFlow& flow,
                  std::unordered_set<const llvm::Instruction*>& guesses) {
  const std::vector<const llvm::Value*> swapped =
      RootsOf(*swap.getOperand(0), kernel);
  std::vector<const llvm::Value*> pending = {swap.getOperand(1)};
  std::unordered_set<const llvm::Value*> seen;
  while (!pending.empty()) {
    const auto* source = llvm::dyn_cast<llvm::Instruction>(pending.back());
    pending.pop_back();
    if (source == nullptr || !seen.insert(source).second) continue;
    if (llvm::isa<llvm::BitCastInst, llvm::PHINode>(source)) {
      pending.insert(pending.end(), source->value_op_begin(),
                     source->value_op_end());
    } else if (llvm::isa<llvm::StoreInst>(source)) {
      pending.push_back(source->getOperand(0));
    }
    for (const MemoryAccess& access : AccessesOf(*source)) {
      if (access.writes) continue;
      if (access.space != kPrivate) {
        if (RootsOf(*access.pointer, kernel) == swapped) guesses.insert(source);
        continue;
      }
      for (const Place& place : PlacesOf(access, kernel)) {
        for (const DataFlow::Write& write : flow.WritesTo(place))
          pending.push_back(write.instruction);
      }
    }
  }
}

}  // namespace

std::unordered_set<const llvm::Instruction*> GuessesOfSwaps(
    const llvm::Function& kernel, const DataFlow& flow) {
  std::unordered_set<const llvm::Instruction*> guesses;
  for (const llvm::Instruction& instruction : llvm::instructions(kernel)) {
    if (CalleeName(instruction).ends_with("_cmpxchg"))
      AddGuessesOf(instruction, kernel, flow, guesses);
  }
  return guesses;
}

}  // namespace clharvest
