#include "driver/checker/rounding_errors.h"

#include <fmt/core.h>
#include <llvm/ADT/APInt.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>

#include "driver/analysis/ir.h"
#include "driver/checker/program/half_floats.h"
#include "model/launch/scalar_type.h"

namespace clharvest {
namespace {

using oclgrind::TypedValue;
using oclgrind::WorkItem;

// Errors in units of the last place, at twice or more of what the specification
// allows: half a unit for the operators, 2.5 for division, and up to 16 for the
// built-ins.
constexpr double kOperatorUlps = 2;
constexpr double kDivisionUlps = 6;
constexpr double kBuiltinUlps = 32;
// The accuracy of lgamma and native_ functions is the device's to choose, and
// that of half_ ones is ten bits. Near zero, that is the error itself and not a
// share.
constexpr double kCoarseError = 0x1p-9;
// Devices filter images with weights of eight bits.
constexpr double kFilterError = 0x1p-6;

// A device may compute a half's operations as floats or fuse them, and its
// built-ins may be 4 units off. Their operands get this error too.
constexpr double kHalfError = 4 * 0x1p-10;
constexpr double kLeastNormalHalf = 0x1p-14;

// Whether `name` is among the words, which have a space on each side.
bool IsAmong(std::string_view name, std::string_view words) {
  return words.find(fmt::format(" {} ", name)) != std::string_view::npos;
}

bool IsExactBuiltin(std::string_view name) {
  return name.starts_with("vload") || name.starts_with("convert_") ||
         name.starts_with("llvm.fabs") ||
         (name.find("sub_group") != std::string_view::npos &&
          !name.ends_with("_add")) ||
         name == kWiden ||
         IsAmong(name,
                 " fabs floor ceil trunc round rint fmin fmax min max clamp "
                 "select bitselect step sign "
                 "copysign shuffle shuffle2 nan ldexp frexp modf fract logb "
                 "maxmag minmag nextafter "
                 "atomic_xchg atom_xchg ");
}

// These add products, which may cancel, so their error is not a share of the
// result.
bool AddsProducts(std::string_view name) {
  return name.starts_with("llvm.fmuladd") ||
         IsAmong(name, " mad dot cross mix smoothstep distance ");
}

// Of any lane of the operand, or with `lane` of that one, where it has it.
double Magnitude(const WorkItem& item, const llvm::Instruction& instruction,
                 unsigned operand, std::optional<unsigned> lane) {
  const TypedValue value = item.getOperand(instruction.getOperand(operand));
  if (lane) return std::abs(value.getFloat(std::min(*lane, value.num - 1)));
  double most = 0;
  for (unsigned i = 0; i < value.num; ++i)
    most = std::max(most, std::abs(value.getFloat(i)));
  return most;
}

// Whether an addition, subtraction or multiplication lost nothing, as it then
// does on every device.
bool WasExact(const WorkItem& item, const llvm::Instruction& instruction,
              double result, unsigned lane) {
  const long double a =
      item.getOperand(instruction.getOperand(0)).getFloat(lane);
  const long double b =
      item.getOperand(instruction.getOperand(1)).getFloat(lane);
  const unsigned opcode = instruction.getOpcode();
  return result == (opcode == llvm::Instruction::FMul   ? a * b
                    : opcode == llvm::Instruction::FAdd ? a + b
                                                        : a - b);
}

// Sums and products of such short numbers are exact in any order.
bool IsRound(double value) {
  constexpr int kSignificantBits = 8;
  int exponent = 0;
  const double digits =
      std::ldexp(std::frexp(value, &exponent), kSignificantBits);
  return digits == std::trunc(digits);
}

// Whether the operands are round and the result is exact.
bool IsExactInAnyOrder(const WorkItem& item,
                       const llvm::Instruction& instruction, double result,
                       unsigned lane) {
  const auto operand = [&](unsigned i) {
    return item.getOperand(instruction.getOperand(i)).getFloat(lane);
  };
  if (!IsRound(operand(0)) || !IsRound(operand(1))) return false;
  if (!llvm::isa<llvm::CallInst>(instruction))
    return WasExact(item, instruction, result, lane);
  return IsRound(operand(2)) &&
         result ==
             static_cast<long double>(operand(0)) * operand(1) + operand(2);
}

// Whether arithmetic on finite floats gave a result that is too large or too
// small for its type. What exp() and its kin give is left to the kernel.
bool LeavesFloatRange(const WorkItem& item,
                      const llvm::Instruction& instruction,
                      const TypedValue& result, unsigned lane) {
  const std::string_view name = CalleeName(instruction);
  const bool multiplies = instruction.getOpcode() == llvm::Instruction::FMul ||
                          name == "fma" || AddsProducts(name);
  if (!multiplies && !instruction.isBinaryOp() &&
      !IsAmong(name,
               " length normalize fast_length fast_normalize pow pown powr "))
    return false;
  for (const llvm::Value* operand : instruction.operand_values()) {
    if (!operand->getType()->isFPOrFPVectorTy()) continue;
    const TypedValue value = item.getOperand(operand);
    if (!std::isfinite(value.getFloat(std::min(lane, value.num - 1))))
      return false;
  }
  if (!std::isfinite(result.getFloat(lane))) return true;
  if (!multiplies) return false;
  const long double product =
      static_cast<long double>(Magnitude(item, instruction, 0, lane)) *
      Magnitude(item, instruction, 1, lane);
  return product > 0 &&
         product < (result.size == sizeof(float) ? double{FLT_MIN} : DBL_MIN);
}

bool OverflowsSigned(const llvm::Instruction& instruction, const llvm::APInt& a,
                     const llvm::APInt& b) {
  bool overflows = false;
  if (instruction.getOpcode() == llvm::Instruction::SDiv ||
      instruction.getOpcode() == llvm::Instruction::SRem)
    return a.isMinSignedValue() && b.isAllOnes();
  if (!llvm::isa<llvm::OverflowingBinaryOperator>(instruction) ||
      !instruction.hasNoSignedWrap())
    return false;
  if (instruction.getOpcode() == llvm::Instruction::Add)
    (void)a.sadd_ov(b, overflows);
  if (instruction.getOpcode() == llvm::Instruction::Sub)
    (void)a.ssub_ov(b, overflows);
  if (instruction.getOpcode() == llvm::Instruction::Mul)
    (void)a.smul_ov(b, overflows);
  return overflows;
}

// Whether a float has no value in the integer type that it is converted to.
bool LeavesRange(double value, unsigned bits, bool is_signed) {
  const double limit =
      std::ldexp(1, static_cast<int>(bits) - (is_signed ? 1 : 0));
  const bool fits = value < limit && value > (is_signed ? -limit - 1 : -1);
  return !fits;
}

// Whether the specification defines what a read of an image with a sampler
// gives.
bool SamplerSuits(const WorkItem& item, const llvm::Instruction& call) {
  const llvm::ConstantInt* sampler = nullptr;
  std::memcpy(&sampler, item.getOperand(call.getOperand(1)).data,
              sizeof(const void*));
  if (sampler == nullptr) return false;
  const uint64_t bits = sampler->getZExtValue();
  const uint64_t addressing = bits & CLK_ADDRESS_MASK;
  const bool is_normalized = (bits & CLK_NORMALIZED_COORDS_TRUE) != 0;
  const bool takes_floats = call.getOperand(2)->getType()->isFPOrFPVectorTy();
  if ((bits & CLK_FILTER_LINEAR) != 0 &&
      (!takes_floats || !call.getType()->isFPOrFPVectorTy() ||
       addressing == CLK_ADDRESS_NONE))
    return false;
  return is_normalized ? takes_floats
                       : addressing != CLK_ADDRESS_REPEAT &&
                             addressing != CLK_ADDRESS_MIRRORED_REPEAT;
}

bool IsUndefinedCall(const WorkItem& item, const llvm::Instruction& call,
                     unsigned lane) {
  const std::string_view name = CalleeName(call);
  const auto operand = [&](unsigned i) {
    return item.getOperand(call.getOperand(i));
  };
  const auto real = [&](unsigned i) {
    return operand(i).getFloat(std::min(lane, operand(i).num - 1));
  };
  const auto whole = [&](unsigned i) {
    return operand(i).getSInt(std::min(lane, operand(i).num - 1));
  };
  const bool takes_floats = call.getOperand(0)->getType()->isFPOrFPVectorTy();
  if (name.starts_with("convert_") && takes_floats &&
      call.getType()->isIntOrIntVectorTy())
    return name.find("_sat") == std::string_view::npos &&
           LeavesRange(real(0), call.getType()->getScalarSizeInBits(),
                       !name.starts_with("convert_u"));
  if (name == "mul24" || name == "mad24")
    return std::max(std::abs(whole(0)), std::abs(whole(1))) >= 1 << 23;
  if (name == "clamp")
    return takes_floats ? real(1) > real(2) || std::isnan(real(0))
                        : whole(1) > whole(2);
  if (name.starts_with("read_image"))
    return llvm::cast<llvm::CallInst>(call).arg_size() == 3 &&
           !SamplerSuits(item, call);
  if (!takes_floats) return false;
  // Oclgrind keeps too few bits of the quotient, and misses the poles.
  if (name == "remquo") return true;
  if (name == "tanpi") return std::abs(std::fmod(real(0), 1)) == 0.5;
  // A NaN may have either sign, and so may the larger of two zeros.
  if (name == "signbit") return std::isnan(real(0));
  if (name == "copysign") return std::isnan(real(1));
  if (IsAmong(name, " fmin fmax min max ") && real(0) == real(1))
    return std::signbit(real(0)) != std::signbit(real(1));
  if (name == "smoothstep") return real(0) >= real(1);
  if (name == "min" || name == "max")
    return !std::isfinite(real(0)) || !std::isfinite(real(1));
  return false;
}

bool IsUndefined(const WorkItem& item, const llvm::Instruction& instruction,
                 unsigned lane) {
  const unsigned bits = instruction.getType()->getScalarSizeInBits();
  if (llvm::isa<llvm::CallInst>(instruction))
    return IsUndefinedCall(item, instruction, lane);
  if (llvm::isa<llvm::FPToSIInst, llvm::FPToUIInst>(instruction)) {
    return LeavesRange(
        item.getOperand(instruction.getOperand(0)).getFloat(lane), bits,
        llvm::isa<llvm::FPToSIInst>(instruction));
  }
  if (llvm::isa<llvm::BitCastInst>(instruction) &&
      instruction.getOperand(0)->getType()->isFPOrFPVectorTy()) {
    const TypedValue value = item.getOperand(instruction.getOperand(0));
    return value.size >= sizeof(float) &&
           std::isnan(value.getFloat(std::min(lane, value.num - 1)));
  }
  if (!instruction.isBinaryOp() || !instruction.getType()->isIntOrIntVectorTy())
    return false;
  const auto number = [&](unsigned i) {
    return llvm::APInt(
        bits, item.getOperand(instruction.getOperand(i)).getUInt(lane));
  };
  return OverflowsSigned(instruction, number(0), number(1));
}

}  // namespace

void SetHalf(double value, unsigned lane, const TypedValue& halves) {
  WriteLane(v1::SCALAR_TYPE_HALF, value,
            reinterpret_cast<char*>(halves.data) + size_t{lane} * halves.size);
}

CompilerFreedom FreedomOf(std::string_view build_options) {
  const auto has = [&](std::string_view option) {
    return build_options.find(option) != std::string_view::npos;
  };
  const bool is_fast = has("-cl-fast-relaxed-math");
  return {!has("-cl-opt-disable"),
          is_fast || has("-cl-unsafe-math-optimizations"),
          is_fast || has("-cl-finite-math-only"),
          has("-cl-single-precision-constant")};
}

void RoundingErrors::Apply(const WorkItem& item,
                           const llvm::Instruction& instruction,
                           TypedValue result) {
  if (instruction.getType()->isVoidTy() ||
      llvm::isa<llvm::PHINode>(instruction))
    return;
  Move(item, instruction, result);
  if (CalleeName(instruction) != "sincos") return;
  // Its second result has been stored.
  const llvm::Value* pointer = instruction.getOperand(1);
  const size_t address = item.getOperand(pointer).getPointer();
  const oclgrind::Memory& memory = *item.getPrivateMemory();
  if (pointer->getType()->getPointerAddressSpace() ==
          oclgrind::AddrSpacePrivate &&
      memory.isAddressValid(address, size_t{result.size} * result.num)) {
    result.data = static_cast<unsigned char*>(memory.getPointer(address));
    Move(item, instruction, result);
  } else {
    trace_.met_undefined = true;
  }
}

void RoundingErrors::Move(const WorkItem& item,
                          const llvm::Instruction& instruction,
                          TypedValue result) {
  const bool is_float =
      instruction.getType()->isFPOrFPVectorTy() && result.size >= sizeof(float);
  const std::string_view name = CalleeName(instruction);
  for (unsigned lane = 0; lane < result.num; ++lane) {
    trace_.met_undefined =
        trace_.met_undefined || IsUndefined(item, instruction, lane);
    if (name == kNarrow) {
      const double value =
          item.getOperand(instruction.getOperand(0)).getFloat(lane);
      SetHalf(AsAHalfMayBe(value), lane, result);
    } else if (name == kWidenForCall) {
      result.setFloat(AsAHalfMayBe(result.getFloat(lane)), lane);
    }
    if (!is_float || name == kWidenForCall) continue;
    trace_.could_round = true;
    const double value = result.getFloat(lane);
    if (trial_.rounding == Rounding::kWatched)
      trace_.left_range = trace_.left_range ||
                          LeavesFloatRange(item, instruction, result, lane);
    if (!std::isfinite(value)) {
      trace_.met_undefined = trace_.met_undefined || freedom_.assumes_finite ||
                             name.starts_with("native_") ||
                             name.starts_with("half_") ||
                             name.starts_with("fast_");
    } else if (trial_.rounding == Rounding::kFlushed) {
      if (result.size == sizeof(float) && std::abs(value) < FLT_MIN)
        result.setFloat(0, lane);
    } else if (trial_.rounding != Rounding::kWatched) {
      const double error = ErrorOf(item, instruction, result, lane);
      if (error > 0) result.setFloat(value + NextShare() * error, lane);
    }
  }
}

double RoundingErrors::AsAHalfMayBe(double value) {
  trace_.could_round = true;
  if (trial_.rounding == Rounding::kFlushed)
    return std::abs(value) < kLeastNormalHalf ? 0 : value;
  if (trial_.rounding != Rounding::kWatched)
    return value * (1 + std::copysign(kHalfError, value) * NextShare());
  trace_.left_range =
      trace_.left_range || (std::isfinite(value) &&
                            std::abs(value) > HighestOf(v1::SCALAR_TYPE_HALF));
  return value;
}

double RoundingErrors::NextShare() {
  if (trial_.rounding != Rounding::kRandom)
    return trial_.rounding == Rounding::kUp ? 1 : -1;
  // Errors of one size would cancel exactly as often as they add up.
  const uint64_t draw = RandomDraw(trial_.rounding_seed, draws_++);
  const double size = 0.5 + static_cast<double>(draw >> 11) * 0x1p-53;
  return draw % 2 == 0 ? size : -size;
}

double RoundingErrors::ErrorOf(const WorkItem& item,
                               const llvm::Instruction& instruction,
                               const TypedValue& result, unsigned lane) const {
  const bool is_narrowed =
      result.size == sizeof(double) && freedom_.narrows_constants;
  const double unit = result.size == sizeof(float) || is_narrowed
                          ? double{FLT_EPSILON}
                          : DBL_EPSILON;
  const double value = result.getFloat(lane);
  const double size = std::abs(value);
  const auto operand = [&](unsigned i) {
    return Magnitude(item, instruction, i, lane);
  };
  switch (instruction.getOpcode()) {
    case llvm::Instruction::FAdd:
    case llvm::Instruction::FSub:
      // In another order, a sum has the errors of its terms.
      if (freedom_.relaxes_math || is_narrowed ||
          (trial_.reorders &&
           !IsExactInAnyOrder(item, instruction, value, lane)))
        return kOperatorUlps * unit * std::max(operand(0), operand(1));
      [[fallthrough]];
    case llvm::Instruction::FMul:
      if (!freedom_.relaxes_math && !is_narrowed &&
          WasExact(item, instruction, value, lane))
        return 0;
      return kOperatorUlps * unit * size;
    case llvm::Instruction::FDiv:
      return kDivisionUlps * unit * size;
    case llvm::Instruction::Call:
      break;
    default:
      return 0;
  }
  const std::string_view name = CalleeName(instruction);
  if (IsExactBuiltin(name)) return 0;
  if (trial_.reorders &&
      (name == "fma" || name == "mad" || name.starts_with("llvm.fmuladd"))) {
    return IsExactInAnyOrder(item, instruction, value, lane)
               ? 0
               : kOperatorUlps * unit *
                     std::max(operand(2), operand(0) * operand(1));
  }
  if (name == "fma")
    return kOperatorUlps * unit *
           (freedom_.relaxes_math ? std::max(size, operand(2)) : size);
  if (name.starts_with("llvm.fmuladd") || name == "mad")
    return kOperatorUlps * unit * std::max(size, operand(0) * operand(1));
  if (name == "read_imagef") {
    const auto* call = llvm::cast<llvm::CallInst>(&instruction);
    const bool may_filter =
        call->arg_size() == 3 &&
        call->getArgOperand(2)->getType()->isFPOrFPVectorTy();
    return may_filter ? kFilterError * std::max(size, 1.0) : 0;
  }
  if (AddsProducts(name)) {
    const double a = Magnitude(item, instruction, 0, std::nullopt);
    const double b = Magnitude(item, instruction, 1, std::nullopt);
    return kDivisionUlps * unit * std::max({size, a * b, a, b});
  }
  // Oclgrind multiplies by a rounded pi, and so misses the zeros.
  if (IsAmong(name, " sinpi cospi tanpi ") && !freedom_.relaxes_math)
    return kBuiltinUlps * (unit * size + DBL_EPSILON * operand(0));
  const bool is_coarse = name.starts_with("lgamma") ||
                         name.starts_with("native_") ||
                         name.starts_with("half_") ||
                         name.starts_with("fast_") || freedom_.relaxes_math;
  return is_coarse ? kCoarseError * std::max(size, 1.0)
                   : kBuiltinUlps * unit * size;
}

}  // namespace clharvest
