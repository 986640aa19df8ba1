#include "driver/analysis/loops.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include <set>

#include "driver/analysis/ir.h"

namespace clharvest {
namespace {

const llvm::Value* WithoutCasts(const llvm::Value* value) {
  while (const auto* cast = llvm::dyn_cast<llvm::CastInst>(value)) {
    value = cast->getOperand(0);
  }
  return value;
}

const llvm::Value* ConditionOf(const llvm::BasicBlock& block) {
  const llvm::Instruction* end = block.getTerminator();
  return end->getNumSuccessors() > 1 ? end->getOperand(0) : nullptr;
}

void FindLimit(const llvm::Value& variable, const llvm::Value& next,
               const llvm::Loop& loop, Counter& counter) {
  for (const llvm::Value* test : ExitTests(loop)) {
    const auto* compare = llvm::dyn_cast<llvm::ICmpInst>(test);
    for (unsigned side = 0; compare != nullptr && side < 2; ++side) {
      const llvm::Value* tested = WithoutCasts(compare->getOperand(side));
      if (tested != &variable && tested != &next) continue;
      counter.test = test;
      counter.limit = compare->getOperand(1 - side);
      // A test may say when to go on or when to stop.
      const auto holds =
          side == 0 ? compare->getPredicate() : compare->getSwappedPredicate();
      counter.exclusive =
          compare->isEquality() ||
          (counter.falls
               ? llvm::ICmpInst::isGT(holds) || llvm::ICmpInst::isLE(holds)
               : llvm::ICmpInst::isLT(holds) || llvm::ICmpInst::isGE(holds));
      return;
    }
  }
}

}  // namespace

std::vector<const llvm::Value*> ExitTests(const llvm::Loop& loop) {
  llvm::SmallVector<llvm::BasicBlock*> exiting;
  loop.getExitingBlocks(exiting);
  std::vector<const llvm::Value*> pending;
  for (const llvm::BasicBlock* block : exiting) {
    pending.push_back(ConditionOf(*block));
  }
  std::vector<const llvm::Value*> tests;
  std::set<const llvm::Value*> seen = {nullptr};
  for (size_t i = 0; i < pending.size(); ++i) {
    const llvm::Value* test = pending[i];
    if (!seen.insert(test).second || llvm::isa<llvm::Constant>(test)) continue;
    // What && and || leave behind.
    const auto* joined = llvm::dyn_cast<llvm::PHINode>(test);
    if (joined == nullptr) {
      tests.push_back(test);
      continue;
    }
    for (unsigned way = 0; way < joined->getNumIncomingValues(); ++way) {
      pending.push_back(ConditionOf(*joined->getIncomingBlock(way)));
      pending.push_back(joined->getIncomingValue(way));
    }
  }
  return tests;
}

bool WritesOutput(const llvm::Loop& loop) {
  for (const llvm::BasicBlock* block : loop.blocks()) {
    for (const llvm::Instruction& instruction : *block) {
      for (const MemoryAccess& access : AccessesOf(instruction)) {
        if (access.writes && access.space == kGlobal) return true;
      }
    }
  }
  return false;
}

std::optional<Counter> AsCounter(const llvm::PHINode& variable,
                                 const llvm::Loop& loop) {
  Counter counter;
  const llvm::Instruction* next = nullptr;
  for (unsigned way = 0; way < variable.getNumIncomingValues(); ++way) {
    const llvm::Value* value = variable.getIncomingValue(way);
    if (loop.contains(variable.getIncomingBlock(way))) {
      next = llvm::dyn_cast<llvm::Instruction>(WithoutCasts(value));
    } else {
      counter.start = value;
    }
  }
  if (counter.start == nullptr || next == nullptr ||
      next->getNumOperands() != 2 || variable.getType()->isFPOrFPVectorTy() ||
      !llvm::isa<llvm::BinaryOperator, llvm::GetElementPtrInst>(next)) {
    return std::nullopt;
  }
  const unsigned own = WithoutCasts(next->getOperand(0)) == &variable ? 0 : 1;
  if (WithoutCasts(next->getOperand(own)) != &variable) return std::nullopt;
  counter.step = next->getOperand(1 - own);
  const auto* fixed = llvm::dyn_cast<llvm::ConstantInt>(counter.step);
  counter.falls =
      (fixed != nullptr && fixed->isNegative()) ||
      next->getOpcode() == llvm::Instruction::Sub || next->isIntDivRem() ||
      (next->isShift() && next->getOpcode() != llvm::Instruction::Shl);
  if (next->getOpcode() == llvm::Instruction::Add) counter.units = 1;
  if (next->getOpcode() == llvm::Instruction::Sub && own == 0)
    counter.units = -1;
  if (const auto* element = llvm::dyn_cast<llvm::GetElementPtrInst>(next))
    counter.units = static_cast<int64_t>(
        next->getModule()
            ->getDataLayout()
            .getTypeAllocSize(element->getSourceElementType())
            .getFixedSize());
  FindLimit(variable, *next, loop, counter);
  return counter;
}

}  // namespace clharvest
