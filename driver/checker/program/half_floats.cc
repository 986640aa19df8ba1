#include "driver/checker/program/half_floats.h"

#include <fmt/core.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "base/strings.h"
#include "driver/analysis/ir.h"

namespace clharvest {
namespace {

bool IsHalf(const llvm::Value* value) {
  return value->getType()->getScalarType()->isHalfTy();
}

llvm::Type* AsFloats(llvm::Type* type) {
  return type->getScalarType()->isHalfTy()
             ? type->getWithNewType(llvm::Type::getFloatTy(type->getContext()))
             : type;
}

// Oclgrind goes by the part of a name that is not mangled, so LLVM may add a
// number to tell two of them apart.
llvm::Function* Declare(llvm::Module& module, const std::string& name,
                        llvm::FunctionType* type, bool is_pure) {
  for (llvm::Function& function : module) {
    if (function.getFunctionType() == type &&
        function.getName().startswith(name))
      return &function;
  }
  llvm::Function* function = llvm::Function::Create(
      type, llvm::GlobalValue::ExternalLinkage, name, module);
  if (is_pure) function->setDoesNotAccessMemory();
  return function;
}

llvm::Value* Convert(llvm::IRBuilder<>& builder, std::string_view function,
                     llvm::Value* value, llvm::Type* to) {
  return builder.CreateCall(
      Declare(*builder.GetInsertBlock()->getModule(),
              fmt::format("_Z{}{}", function.size(), function),
              llvm::FunctionType::get(to, {value->getType()}, false), true),
      value);
}

// Returns the mangled name of a built-in's overload for floats.
std::string OverloadForFloats(const llvm::CallInst& call) {
  const std::string mangled = call.getCalledFunction()->getName().str();
  if (!mangled.starts_with("_Z")) return ReplaceAll(mangled, "f16", "f32");
  const std::string_view own = CalleeName(call);
  std::string name = ReplaceAll(own, "convert_half", "convert_float");
  if (name.ends_with("_imageh")) name.back() = 'f';
  return fmt::format(
      "_Z{}{}{}", name.size(), name,
      ReplaceAll(mangled.substr(mangled.find(own) + own.size()), "Dh", "f"));
}

bool ComputesWithHalves(const llvm::Instruction& instruction) {
  if (!IsHalf(&instruction) &&
      llvm::none_of(instruction.operand_values(), IsHalf))
    return false;
  if (!llvm::isa<llvm::CallInst>(instruction))
    return llvm::isa<llvm::BinaryOperator, llvm::UnaryOperator, llvm::FCmpInst,
                     llvm::CastInst>(instruction) &&
           !llvm::isa<llvm::BitCastInst>(instruction);
  // A float would not fit where a half's pointer points, has other neighbours
  // and another least normal value, and is narrowed only to the nearest.
  const auto points_to_half = [](const llvm::Value* value) {
    return value->getType()->isPointerTy() && value->getType()
                                                  ->getPointerElementType()
                                                  ->getScalarType()
                                                  ->isHalfTy();
  };
  const std::string_view name = CalleeName(instruction);
  const bool rounds_otherwise = name.starts_with("convert_half") &&
                                name.find("_rt") != std::string_view::npos &&
                                !name.ends_with("_rte");
  return llvm::none_of(instruction.operand_values(), points_to_half) &&
         name != "nextafter" && name != "isnormal" && !rounds_otherwise;
}

// Returns what the instruction gives on these operands, before it is narrowed.
llvm::Value* Recompute(llvm::IRBuilder<>& builder,
                       llvm::Instruction& instruction,
                       llvm::ArrayRef<llvm::Value*> operands) {
  llvm::Type* type = AsFloats(instruction.getType());
  if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
    operands = operands.drop_back();
    std::vector<llvm::Type*> types;
    for (const llvm::Value* operand : operands)
      types.push_back(operand->getType());
    return builder.CreateCall(
        Declare(*instruction.getModule(), OverloadForFloats(*call),
                llvm::FunctionType::get(type, types, false),
                !call->mayWriteToMemory()),
        operands);
  }
  if (const auto* cast = llvm::dyn_cast<llvm::CastInst>(&instruction))
    return builder.CreateCast(cast->getOpcode(), operands[0], type);
  if (const auto* compare = llvm::dyn_cast<llvm::FCmpInst>(&instruction))
    return builder.CreateFCmp(compare->getPredicate(), operands[0],
                              operands[1]);
  return builder.CreateNAryOp(instruction.getOpcode(), operands);
}

void ComputeAsFloats(llvm::Instruction& instruction) {
  llvm::IRBuilder<> builder(&instruction);
  const bool may_round = llvm::isa<llvm::CallInst>(instruction) &&
                         !CalleeName(instruction).starts_with("convert_");
  std::vector<llvm::Value*> operands;
  for (llvm::Value* operand : instruction.operand_values()) {
    operands.push_back(
        IsHalf(operand) ? Convert(builder, may_round ? kWidenForCall : kWiden,
                                  operand, AsFloats(operand->getType()))
                        : operand);
  }
  llvm::Value* result = Recompute(builder, instruction, operands);
  if (IsHalf(&instruction))
    result = Convert(builder, kNarrow, result, instruction.getType());
  instruction.replaceAllUsesWith(result);
  instruction.eraseFromParent();
}

// Oclgrind cannot read a half constant either, so it gets the bits.
void CastConstants(llvm::Function& kernel, llvm::Instruction& user) {
  for (llvm::Use& operand : user.operands()) {
    auto* constant = llvm::dyn_cast<llvm::Constant>(operand);
    if (constant == nullptr || !IsHalf(constant)) continue;
    llvm::Type* type = constant->getType();
    llvm::Constant* bits = llvm::ConstantExpr::getBitCast(
        constant,
        type->getWithNewType(llvm::Type::getInt16Ty(type->getContext())));
    operand.set(llvm::CastInst::Create(llvm::Instruction::BitCast, bits, type,
                                       "", &kernel.getEntryBlock().front()));
  }
}

}  // namespace

void ComputeHalvesAsFloats(llvm::Function& kernel) {
  for (llvm::Instruction& instruction :
       llvm::make_early_inc_range(llvm::instructions(kernel))) {
    if (ComputesWithHalves(instruction)) ComputeAsFloats(instruction);
  }
  for (llvm::Instruction& instruction : llvm::instructions(kernel))
    CastConstants(kernel, instruction);
}

}  // namespace clharvest
