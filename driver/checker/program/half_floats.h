// Oclgrind can move a half, but not compute with one. This pass has it compute
// in floats, and round each result to a half:
//
//   %sum = fadd half %a, %b
//
// becomes
//
//   %x = call float @clh_widen(half %a)
//   %y = call float @clh_widen(half %b)
//   %wide = fadd float %x, %y
//   %sum = call half @clh_narrow(float %wide)
//
// A float has over twice a half's digits, so the operators round just as they
// should. The checker supplies the functions as built-ins.
#pragma once

#include <string_view>

namespace llvm {
class Function;
}  // namespace llvm

namespace clharvest {

inline constexpr std::string_view kWiden = "clh_widen";
// The same, for the operand of a built-in, whose steps a device may round.
inline constexpr std::string_view kWidenForCall = "clh_operand";
inline constexpr std::string_view kNarrow = "clh_narrow";

// The kernel's calls must have been inlined.
void ComputeHalvesAsFloats(llvm::Function& kernel);

}  // namespace clharvest
