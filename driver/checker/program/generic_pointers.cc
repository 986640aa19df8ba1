#include "driver/checker/program/generic_pointers.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "base/strings.h"

namespace clharvest {
namespace {

constexpr unsigned kGenericSpace = 4;

using Spaces = std::unordered_map<const llvm::Value*, unsigned>;

bool IsGeneric(const llvm::Value* value) {
  return value->getType()->isPointerTy() &&
         value->getType()->getPointerAddressSpace() == kGenericSpace;
}

bool InvolvesGeneric(const llvm::Value* value) {
  const auto* constant = llvm::dyn_cast<llvm::ConstantExpr>(value);
  return constant != nullptr &&
         (IsGeneric(constant) ||
          std::any_of(constant->value_op_begin(), constant->value_op_end(),
                      InvolvesGeneric));
}

// Returns the instructions that make or use a generic pointer. Constants cannot
// change their types, so those that involve one become instructions first.
std::vector<llvm::Instruction*> GenericInstructions(llvm::Function& kernel) {
  std::vector<llvm::Instruction*> all;
  for (llvm::Instruction& instruction : llvm::instructions(kernel))
    all.push_back(&instruction);
  for (size_t i = 0; i < all.size(); ++i) {
    llvm::Instruction* user = all[i];
    for (llvm::Use& use : user->operands()) {
      if (!InvolvesGeneric(use)) continue;
      auto* phi = llvm::dyn_cast<llvm::PHINode>(user);
      all.push_back(llvm::cast<llvm::ConstantExpr>(use)->getAsInstruction(
          phi == nullptr ? user : phi->getIncomingBlock(use)->getTerminator()));
      use.set(all.back());
    }
  }
  std::erase_if(all, [](const llvm::Instruction* instruction) {
    return !IsGeneric(instruction) &&
           std::none_of(instruction->value_op_begin(),
                        instruction->value_op_end(), IsGeneric);
  });
  return all;
}

// Returns nothing if the space of some pointer cannot be told.
std::optional<Spaces> InferSpaces(
    const std::vector<llvm::Instruction*>& instructions) {
  Spaces spaces;
  for (size_t known = SIZE_MAX; known != spaces.size();) {
    known = spaces.size();
    for (const llvm::Instruction* instruction : instructions) {
      if (!IsGeneric(instruction)) continue;
      if (const auto* cast =
              llvm::dyn_cast<llvm::AddrSpaceCastInst>(instruction)) {
        spaces[cast] = cast->getSrcAddressSpace();
      } else if (!llvm::isa<llvm::GetElementPtrInst, llvm::BitCastInst,
                            llvm::PHINode, llvm::SelectInst>(instruction)) {
        return std::nullopt;
      }
      for (const llvm::Value* operand : instruction->operand_values()) {
        if (!spaces.contains(operand)) continue;
        const unsigned space = spaces.at(operand);
        if (spaces.emplace(instruction, space).first->second != space)
          return std::nullopt;
      }
    }
  }
  const bool all_known = std::ranges::all_of(
      instructions, [&](const llvm::Instruction* instruction) {
        const auto* store = llvm::dyn_cast<llvm::StoreInst>(instruction);
        return (store == nullptr || !IsGeneric(store->getValueOperand())) &&
               (!IsGeneric(instruction) || spaces.contains(instruction));
      });
  return all_known ? std::optional(spaces) : std::nullopt;
}

// Declares the callee anew, for arguments that have changed their types.
// Oclgrind goes by the name before the mangled types, and by the last of those.
void Redeclare(llvm::CallInst& call) {
  std::vector<llvm::Type*> types;
  std::string tag;
  for (const llvm::Value* argument : call.args()) {
    types.push_back(argument->getType());
    if (types.back()->isPointerTy())
      tag += std::to_string(types.back()->getPointerAddressSpace());
  }
  const llvm::Function& old = *call.getCalledFunction();
  const std::string name = old.getName().str();
  auto* type = llvm::FunctionType::get(call.getType(), types, false);
  const llvm::FunctionCallee callee = call.getModule()->getOrInsertFunction(
      old.isIntrinsic() ? name + "." + tag
                        : ReplaceAll(name, "AS4", "AS" + tag),
      type, old.getAttributes());
  call.setCalledFunction(callee);
}

// Makes an instruction fit its operands, which have been narrowed.
bool Mend(llvm::Instruction& instruction) {
  if (auto* cast = llvm::dyn_cast<llvm::AddrSpaceCastInst>(&instruction)) {
    if (cast->getSrcAddressSpace() != cast->getDestAddressSpace()) return false;
    llvm::Value* from = cast->getOperand(0);
    cast->replaceAllUsesWith(
        from->getType() == cast->getType()
            ? from
            : new llvm::BitCastInst(from, cast->getType(), "", cast));
    cast->eraseFromParent();
    return true;
  }
  for (llvm::Use& use : instruction.operands()) {
    if (!IsGeneric(use)) continue;
    // Only a null or undefined pointer is left, and it takes its sibling's
    // type.
    llvm::Type* type =
        llvm::isa<llvm::ICmpInst>(instruction)
            ? instruction.getOperand(1 - use.getOperandNo())->getType()
            : instruction.getType();
    if (!llvm::isa<llvm::ICmpInst, llvm::PHINode, llvm::SelectInst>(
            instruction))
      return false;
    use.set(llvm::Constant::getNullValue(type));
  }
  auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  if (call != nullptr && !call->getFunctionType()->isVarArg()) Redeclare(*call);
  return !llvm::isa<llvm::ICmpInst>(instruction) ||
         instruction.getOperand(0)->getType() ==
             instruction.getOperand(1)->getType();
}

}  // namespace

Status NarrowGenericPointers(llvm::Function& kernel) {
  const std::vector<llvm::Instruction*> instructions =
      GenericInstructions(kernel);
  const std::optional<Spaces> spaces = InferSpaces(instructions);
  bool narrowed = spaces.has_value();
  for (llvm::Instruction* instruction : instructions) {
    if (!spaces || !IsGeneric(instruction)) continue;
    instruction->mutateType(llvm::PointerType::getWithSamePointeeType(
        llvm::cast<llvm::PointerType>(instruction->getType()),
        spaces->at(instruction)));
  }
  for (llvm::Instruction* instruction : instructions)
    narrowed = narrowed && Mend(*instruction);
  return narrowed ? OkStatus()
                  : Unavailable(
                        "a generic pointer is kept in memory, or may point to "
                        "several address spaces");
}

}  // namespace clharvest
