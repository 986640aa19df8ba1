// The families of inputs that a check tries beside the planner's. Those are
// mild, so that kernels run, but many wrong kernels give the right output on
// them. Pure functions.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "driver/judging/trials/kernel_inputs.h"

namespace clharvest {

// How to draw numbers: evenly between two, or from a list.
struct NumberPattern {
  std::vector<double> numbers;
  bool is_list = false;
};

// Each ladder has the hardest pattern first. The rest are for a reference whose
// domain does not hold that one.
struct InputFamily {
  std::string name;
  std::vector<NumberPattern> floats;
  std::vector<NumberPattern> integers;
  // Arguments that are passed by value get such numbers too.
  bool changes_values = false;
  // The reference must not overflow or underflow on the way, as it may well do
  // and still give a finite output.
  bool is_extreme = false;
  // It is worth trying on indices and the like, which seldom stay valid.
  bool may_steer = false;
};

inline constexpr const char* kConstantsFamily = "constants";

// All but the family of constants.
const std::vector<InputFamily>& InputFamilies();

// Returns the family of these numbers and their neighbours. It has no patterns
// if there are none.
InputFamily FamilyAround(const std::set<double>& constants);

// Returns the numbers that data is compared with in the kernel, or may be: its
// thresholds, and the values that it is passed.
std::set<double> ConstantsOf(const std::vector<KernelInput>& inputs,
                             const v1::LaunchPlan& plan);

// Gives an input the pattern's numbers, as far as its type can hold them.
// Returns false if it can hold none. Values of one name get the same number.
bool DrawInput(const KernelInput& input, const NumberPattern& pattern,
               v1::LaunchPlan& plan);

// Returns other numbers for a value that decides branches: one on each side of
// each of its thresholds.
std::vector<double> OtherBranches(const KernelInput& input, double value);

}  // namespace clharvest
