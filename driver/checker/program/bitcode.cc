#include "driver/checker/program/bitcode.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "driver/checker/oclgrind.h"
#include "driver/checker/program/compilation.h"
#include "driver/checker/program/generic_pointers.h"
#include "driver/checker/program/half_floats.h"

namespace clharvest {
namespace {

// A kernel that inlining would take past this size is not simulated.
constexpr size_t kMaxInstructions = 400'000;
// Each call counts for this many more instructions, which soon ends a
// recursion. OpenCL forbids those.
constexpr size_t kInstructionsPerCall = 20;

// Whether some path from the function's start reads the variable before it
// writes it. Such a variable stays in memory, where the simulation can see
// whether that path is taken. Its only users are loads and stores.
bool MayBeReadUnset(const llvm::AllocaInst& variable) {
  // For each block that has any, the first access.
  llvm::DenseMap<const llvm::BasicBlock*, const llvm::Instruction*> first;
  llvm::DenseSet<const llvm::BasicBlock*> writing;
  for (const llvm::User* user : variable.users()) {
    const auto* access = llvm::cast<llvm::Instruction>(user);
    if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(access)) continue;
    if (llvm::isa<llvm::StoreInst>(access)) writing.insert(access->getParent());
    const llvm::Instruction*& earliest = first[access->getParent()];
    if (earliest == nullptr || access->comesBefore(earliest)) earliest = access;
  }
  std::vector<const llvm::BasicBlock*> needing;
  for (const auto& [block, access] : first) {
    if (llvm::isa<llvm::LoadInst>(access)) needing.push_back(block);
  }
  llvm::DenseSet<const llvm::BasicBlock*> seen;
  while (!needing.empty()) {
    const llvm::BasicBlock* block = needing.back();
    needing.pop_back();
    if (block->isEntryBlock()) return true;
    for (const llvm::BasicBlock* before : llvm::predecessors(block)) {
      if (!writing.contains(before) && seen.insert(before).second)
        needing.push_back(before);
    }
  }
  return false;
}

void PromoteVariables(llvm::Function& function) {
  llvm::removeUnreachableBlocks(function);
  llvm::DominatorTree dominators(function);
  // Promoting a pointer can free what it pointed to.
  while (true) {
    std::vector<llvm::AllocaInst*> variables;
    for (llvm::Instruction& instruction : function.getEntryBlock()) {
      auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
      if (variable != nullptr && llvm::isAllocaPromotable(variable) &&
          !MayBeReadUnset(*variable)) {
        variables.push_back(variable);
      }
    }
    if (variables.empty()) return;
    llvm::PromoteMemToReg(variables, dominators);
  }
}

Status InlineCalls(llvm::Function& kernel) {
  size_t size = kernel.getInstructionCount();
  for (bool inlined = true; inlined;) {
    std::vector<llvm::CallInst*> calls;
    for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      if (call == nullptr) continue;
      const llvm::Function* callee = call->getCalledFunction();
      if (callee == nullptr) return Unavailable("a call is not direct");
      if (callee->isDeclaration()) continue;
      calls.push_back(call);
      size += callee->getInstructionCount() + kInstructionsPerCall;
    }
    if (size > kMaxInstructions) {
      return Unavailable("it is recursive, or too large to analyse");
    }
    for (llvm::CallInst* call : calls) {
      llvm::InlineFunctionInfo info;
      if (!llvm::InlineFunction(*call, info, nullptr, false).isSuccess()) {
        return Unavailable("a call cannot be inlined");
      }
    }
    inlined = !calls.empty();
  }
  return OkStatus();
}

bool HasNoEffect(const llvm::Instruction& instruction) {
  const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
  if (store != nullptr) {
    return llvm::isa<llvm::UndefValue>(store->getValueOperand()) &&
           llvm::isa<llvm::AllocaInst>(store->getPointerOperand());
  }
  const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  return intrinsic != nullptr && intrinsic->getType()->isVoidTy() &&
         intrinsic->isAssumeLikeIntrinsic();
}

void Tidy(llvm::Function& kernel) {
  for (llvm::BasicBlock& block : llvm::make_early_inc_range(kernel)) {
    llvm::MergeBlockIntoPredecessor(&block);
  }
  for (llvm::Instruction& instruction :
       llvm::make_early_inc_range(llvm::instructions(kernel))) {
    if (HasNoEffect(instruction)) {
      instruction.eraseFromParent();
      continue;
    }
    // The lanes that a vector starts from are zero, so that traces repeat.
    for (llvm::Use& operand : instruction.operands()) {
      if (llvm::isa<llvm::UndefValue>(operand)) {
        operand.set(llvm::Constant::getNullValue(operand->getType()));
      }
    }
  }
}

void AllocateScratch(llvm::Module& module) {
  llvm::Function* function = module.getFunction(kScratchFunction);
  if (function == nullptr) return;
  auto* type = llvm::ArrayType::get(llvm::Type::getInt64Ty(module.getContext()),
                                    kScratchNumbers);
  auto* scratch = new llvm::GlobalVariable(
      module, type, false, llvm::GlobalValue::InternalLinkage,
      llvm::UndefValue::get(type), "scratch", nullptr,
      llvm::GlobalValue::NotThreadLocal, oclgrind::AddrSpaceLocal);
  for (llvm::User* call : llvm::make_early_inc_range(function->users())) {
    call->replaceAllUsesWith(
        llvm::ConstantExpr::getBitCast(scratch, call->getType()));
    llvm::cast<llvm::Instruction>(call)->eraseFromParent();
  }
  // The module owns the variable.
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks)
}

// Debian's Oclgrind rounds a negative float the wrong way in convert_int_rtn()
// and its kin. Their saturating forms are right, and differ only where the
// result is undefined.
void SaturateDirectedConversions(llvm::Module& module) {
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    llvm::StringRef rest = function.getName();
    size_t length = 0;
    if (!function.isDeclaration() || function.arg_size() != 1 ||
        !function.getArg(0)->getType()->isFPOrFPVectorTy() ||
        !function.getReturnType()->isIntOrIntVectorTy() ||
        !rest.consume_front("_Z") || rest.consumeInteger(10, length))
      continue;
    const llvm::StringRef name = rest.take_front(length);
    if (!name.startswith("convert_") || name.contains("_sat") ||
        !(name.endswith("_rtn") || name.endswith("_rtp")))
      continue;
    const std::string saturating =
        fmt::format("_Z{}{}_sat{}", length + 4, name.drop_back(4).str(),
                    rest.drop_front(length - 4).str());
    function.replaceAllUsesWith(
        module
            .getOrInsertFunction(saturating, function.getFunctionType(),
                                 function.getAttributes())
            .getCallee());
  }
}

void DropAllBut(llvm::Function& kernel) {
  llvm::Module& module = *kernel.getParent();
  for (llvm::Function& function : module) {
    if (&function != &kernel) function.deleteBody();
  }
  for (llvm::GlobalVariable& variable :
       llvm::make_early_inc_range(module.globals())) {
    variable.removeDeadConstantUsers();
    if (variable.use_empty()) {
      variable.eraseFromParent();
    } else if (variable.getAddressSpace() == oclgrind::AddrSpaceLocal &&
               !variable.getName().startswith(kernel.getName())) {
      // Oclgrind allocates only those that are named after the kernel.
      variable.setName(kernel.getName().str() + "." + variable.getName().str());
    }
  }
}

}  // namespace

StatusOr<std::string> IsolateKernel(const std::string& bitcode,
                                    const std::string& name) {
  llvm::LLVMContext context;
  auto module = llvm::parseBitcodeFile({bitcode, name}, context);
  if (!module) return Unavailable("{}", llvm::toString(module.takeError()));
  llvm::Function* kernel = (*module)->getFunction(name);
  if (kernel == nullptr || kernel->isDeclaration()) {
    return Unavailable("as Oclgrind builds it, the program has no such kernel");
  }
  for (llvm::Function& function : **module) {
    if (!function.isDeclaration()) PromoteVariables(function);
  }
  Status lowered = InlineCalls(*kernel);
  if (lowered.ok()) {
    PromoteVariables(*kernel);
    lowered = NarrowGenericPointers(*kernel);
  }
  if (!lowered.ok()) return Annotate(lowered, "the kernel cannot be simulated");
  // A variable whose address was cast to a generic pointer is free now.
  PromoteVariables(*kernel);
  AllocateScratch(**module);
  SaturateDirectedConversions(**module);
  Tidy(*kernel);
  ComputeHalvesAsFloats(*kernel);
  DropAllBut(*kernel);
  std::string isolated;
  llvm::raw_string_ostream out(isolated);
  llvm::WriteBitcodeToFile(**module, out);
  return out.str();
}

}  // namespace clharvest
