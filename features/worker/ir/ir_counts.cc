#include "features/worker/ir/ir_counts.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include <algorithm>

namespace clharvest {
namespace {

// As LLVM's classes spell it, such as "GetElementPtr".
std::string OpcodeName(const llvm::Instruction& instruction) {
  switch (instruction.getOpcode()) {
#define HANDLE_INST(number, name, type) \
  case number:                          \
    return #name;
#include <llvm/IR/Instruction.def>
    default:
      return "Unknown";
  }
}

class IrCounter {
 public:
  void Add(const llvm::Function& function) {
    Tally("TotalFuncs");
    Tally("TotalFuncsCount");
    for (const llvm::BasicBlock& block : function) {
      AddEdges(block);
      AddPhis(block);
      Tally("TotalBlocks");
      Tally("TotalBlocksCount");
      Tally("BlockLow", block.size() < 15);
      Tally("BlockMid", block.size() >= 15 && block.size() <= 500);
      for (const llvm::Instruction& instruction : block) Add(instruction);
    }
  }

  const std::map<std::string, int64_t>& counts() const { return counts_; }

 private:
  void Tally(const std::string& name, bool holds = true) {
    if (holds) ++counts_[name];
  }

  void AddEdges(const llvm::BasicBlock& block) {
    const unsigned in = llvm::pred_size(&block);
    const unsigned out = llvm::succ_size(&block);
    Tally("onePred", in == 1);
    Tally("twoPred", in == 2);
    Tally("morePreds", in > 2);
    Tally("oneSuccessor", out == 1);
    Tally("twoSuccessor", out == 2);
    Tally("onePredOneSuc", in == 1 && out == 1);
    Tally("onePredTwoSuc", in == 1 && out == 2);
    Tally("twoPredOneSuc", in == 2 && out == 1);
    Tally("twoEach", in == 2 && out == 2);
    for (unsigned edge = 0; edge < out; ++edge) {
      Tally("NumEdges");
      Tally("CriticalCount", llvm::isCriticalEdge(block.getTerminator(), edge));
    }
  }

  void AddPhis(const llvm::BasicBlock& block) {
    int64_t phis = 0;
    int64_t arguments = 0;
    for (const llvm::PHINode& phi : block.phis()) {
      ++phis;
      arguments += phi.getNumIncomingValues();
    }
    Tally("BBNoPhi", phis == 0);
    Tally("BeginPhi", phis > 0);
    Tally("BB03Phi", phis > 0 && phis <= 3);
    Tally("BBHiPhi", phis > 3);
    Tally("BBNumArgsLo", arguments > 0 && arguments <= 5);
    Tally("BBNumArgsHi", arguments > 5);
    counts_["ArgsPhi"] += arguments;
  }

  void Add(const llvm::Instruction& instruction) {
    Tally("TotalInsts");
    Tally("TotalInstsCount");
    Tally("Num" + OpcodeName(instruction) + "Inst");
    Tally(OpcodeName(instruction) + "Count");
    Tally("TotalMemInst",
          llvm::isa<llvm::AllocaInst, llvm::LoadInst, llvm::StoreInst,
                    llvm::GetElementPtrInst, llvm::CallInst, llvm::InvokeInst>(
              instruction));
    Tally("testUnary", llvm::isa<llvm::UnaryInstruction>(instruction));
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&instruction);
    Tally("BranchCount", branch != nullptr);
    Tally("UncondBranches", branch != nullptr && branch->isUnconditional());
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    Tally("returnInt", call != nullptr &&
                           call->getCalledFunction() != nullptr &&
                           call->getType()->isIntegerTy());
    bool has_constant = false;
    for (const llvm::Value* operand : instruction.operand_values()) {
      has_constant = has_constant || llvm::isa<llvm::Constant>(operand);
      const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(operand);
      if (integer == nullptr) continue;
      Tally("const32Bit", integer->getBitWidth() == 32);
      Tally("const64Bit", integer->getBitWidth() == 64);
      Tally("numConstZeroes", integer->isZero());
      Tally("numConstOnes", integer->isOne());
    }
    Tally("binaryConstArg", has_constant && instruction.isBinaryOp());
  }

  std::map<std::string, int64_t> counts_;
};

}  // namespace

std::map<std::string, int64_t> CountIr(const llvm::Module& module) {
  IrCounter counter;
  for (const llvm::Function& function : module) {
    if (!function.isDeclaration()) counter.Add(function);
  }
  return counter.counts();
}

}  // namespace clharvest
