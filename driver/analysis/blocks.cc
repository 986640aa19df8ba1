#include "driver/analysis/blocks.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>

#include <set>

#include "driver/analysis/loops.h"

namespace clharvest {
namespace {

// Returns the one successor that constants leave, or null.
const llvm::BasicBlock* FixedSuccessor(const llvm::Instruction& fork,
                                       Terms& terms) {
  if (fork.getNumSuccessors() < 2) return nullptr;
  const TermId test = terms.Of(fork.getOperand(0));
  const Formulas& formulas = terms.context().formulas;
  if (!formulas[test].is_fixed) return nullptr;
  const Interval value = formulas.Evaluate(test, {});
  if (!value.is_point()) return nullptr;
  const auto* choice = llvm::dyn_cast<llvm::SwitchInst>(&fork);
  if (choice == nullptr) return fork.getSuccessor(value.low != 0 ? 0 : 1);
  for (const auto& branch : choice->cases()) {
    if (branch.getCaseValue()->getValue().signedRoundToDouble() == value.low)
      return branch.getCaseSuccessor();
  }
  return choice->getDefaultDest();
}

Block DescribeBlock(const llvm::BasicBlock& block, const Terms::Context& in) {
  Block described{.instructions = static_cast<int64_t>(block.size())};
  for (const llvm::Instruction& instruction : block) {
    for (const MemoryAccess& access : AccessesOf(instruction)) {
      if (access.space == kGlobal || access.space == kConstant)
        ++described.accesses;
    }
  }
  const auto* above = in.dominators.getNode(&block)->getIDom();
  while (above != nullptr &&
         above->getBlock()->getTerminator()->getNumSuccessors() < 2)
    above = above->getIDom();
  if (above != nullptr)
    described.deciders = in.flow.Of(above->getBlock()->getTerminator()).slots;
  for (const llvm::Loop* loop = in.loops.getLoopFor(&block); loop != nullptr;
       loop = loop->getParentLoop()) {
    for (const llvm::Value* test : ExitTests(*loop)) {
      const std::set<size_t>& slots = in.flow.Of(test).slots;
      described.loop_ends.insert(slots.begin(), slots.end());
    }
  }
  return described;
}

bool LeadsToWrite(const llvm::BasicBlock* start) {
  for (const llvm::BasicBlock* block : llvm::depth_first(start)) {
    for (const llvm::Instruction& instruction : *block) {
      for (const MemoryAccess& access : AccessesOf(instruction)) {
        if (access.writes && access.space != kPrivate) return true;
      }
    }
  }
  return false;
}

}  // namespace

std::optional<bool> IdlesIf(const llvm::Instruction& test) {
  const auto* branch =
      llvm::dyn_cast<llvm::BranchInst>(test.getParent()->getTerminator());
  if (branch == nullptr || !branch->isConditional() ||
      branch->getCondition() != &test)
    return std::nullopt;
  const bool if_true = LeadsToWrite(branch->getSuccessor(0));
  if (if_true == LeadsToWrite(branch->getSuccessor(1))) return std::nullopt;
  return !if_true;
}

void NoteBlocks(const std::vector<const llvm::BasicBlock*>& blocks,
                Terms& terms, Analysis& analysis) {
  std::set<const llvm::BasicBlock*> live = {blocks.front()};
  for (const llvm::BasicBlock* block : blocks) {
    if (!live.contains(block)) continue;
    const llvm::Instruction* end = block->getTerminator();
    if (const llvm::BasicBlock* only = FixedSuccessor(*end, terms)) {
      live.insert(only);
    } else {
      live.insert(llvm::succ_begin(block), llvm::succ_end(block));
    }
    if (block->getFirstNonPHI() == end && end->getNumSuccessors() < 2) continue;
    analysis.blocks[end] = analysis.facts.blocks.size();
    analysis.facts.blocks.push_back(DescribeBlock(*block, terms.context()));
  }
}

}  // namespace clharvest
