#include "driver/analysis/data_traits.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

#include <cmath>
#include <map>
#include <optional>
#include <set>

#include "model/launch/scalar_type.h"

namespace clharvest {
namespace {

// A table of cases may hold hundreds, and each thins out the others.
constexpr size_t kMostThresholds = 24;

bool Compares(const llvm::Instruction& instruction) {
  static const std::set<std::string_view> builtins = {
      "min",    "max",         "fmin",      "fmax",          "clamp",
      "step",   "smoothstep",  "fdim",      "isequal",       "isnotequal",
      "isless", "islessequal", "isgreater", "isgreaterequal"};
  return llvm::isa<llvm::CmpInst, llvm::SwitchInst>(instruction) ||
         builtins.contains(CalleeName(instruction));
}

// Of a vector, the first lane.
std::optional<double> NumberOf(const llvm::Value* value) {
  const auto* constant = llvm::dyn_cast<llvm::Constant>(value);
  if (constant != nullptr && constant->getType()->isVectorTy())
    constant = constant->getAggregateElement(0U);
  if (const auto* whole = llvm::dyn_cast_or_null<llvm::ConstantInt>(constant))
    return whole->getValue().signedRoundToDouble();
  const auto* real = llvm::dyn_cast_or_null<llvm::ConstantFP>(constant);
  if (real == nullptr || !real->getValueAPF().isFinite()) return std::nullopt;
  return real->getValueAPF().convertToDouble();
}

void NoteThresholds(const llvm::Instruction& instruction, const DataFlow& flow,
                    KernelFacts& facts) {
  for (const llvm::Value* operand : instruction.operand_values()) {
    const std::optional<double> number = NumberOf(operand);
    if (!number) continue;
    for (const size_t slot : flow.Of(&instruction).slots) {
      std::set<double>& thresholds = facts.uses[slot].thresholds;
      if (thresholds.size() < kMostThresholds) thresholds.insert(*number);
    }
  }
}

// The IR does not say whether an integer has a sign. Anything but a number or a
// vector counts as bytes.
v1::ScalarType LaneTypeOf(const llvm::Type& accessed) {
  const llvm::Type& lane = *accessed.getScalarType();
  if (lane.isHalfTy()) return v1::SCALAR_TYPE_HALF;
  if (lane.isFloatTy()) return v1::SCALAR_TYPE_FLOAT;
  if (lane.isDoubleTy()) return v1::SCALAR_TYPE_DOUBLE;
  if (lane.isIntegerTy(16)) return v1::SCALAR_TYPE_SHORT;
  if (lane.isIntegerTy(32)) return v1::SCALAR_TYPE_INT;
  return lane.isIntegerTy(64) ? v1::SCALAR_TYPE_LONG : v1::SCALAR_TYPE_UCHAR;
}

}  // namespace

void NoteDataTraits(const llvm::Function& kernel, const DataFlow& flow,
                    KernelFacts& facts) {
  std::map<int, std::set<v1::ScalarType>> types;
  for (const llvm::Instruction& instruction : llvm::instructions(kernel)) {
    if (Compares(instruction)) NoteThresholds(instruction, flow, facts);
    for (const MemoryAccess& access : AccessesOf(instruction)) {
      if (access.space != kGlobal && access.space != kConstant) continue;
      // A compare-and-swap takes an integer's pointer for a float too.
      if (CalleeName(instruction).ends_with("_cmpxchg")) continue;
      for (const llvm::Value* root : RootsOf(*access.pointer, kernel)) {
        if (const auto* argument = llvm::dyn_cast<llvm::Argument>(root))
          types[static_cast<int>(argument->getArgNo())].insert(
              LaneTypeOf(*access.pointer->getType()->getPointerElementType()));
      }
    }
  }
  for (const auto& [argument, used] : types) {
    if (PointsToBytes(facts.signature.arguments(argument)) &&
        used.size() == 1 && ScalarBytes(*used.begin()) > 1)
      facts.accessed_as[argument] = *used.begin();
  }
}

}  // namespace clharvest
