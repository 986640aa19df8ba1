// The inputs of a plan, one by one, with what the kernel does with each. A
// check makes its trials by changing these. Pure functions.
#pragma once

#include <string>
#include <vector>

#include "clharvest/v1/launch.pb.h"
#include "clharvest/worker/trial.pb.h"

namespace clharvest {

// One lane of a value, or one field of a buffer, that some step reads.
struct KernelInput {
  // The argument that holds its content. The step is -1 for a named buffer.
  int step = 0;
  int position = 0;
  // The argument's name, with the field and the lane if it has several.
  std::string name;
  v1::Field field;
  bool is_value = false;
  // The user chose it, so it is part of the kernel's domain.
  bool is_given = false;
  // Over all the steps that view it.
  worker::SlotTraits use;

  bool is_float() const;
  // Whether it can change where or how often the kernel accesses memory, other
  // than by a branch.
  bool steers() const;
};

// One for each step.
using StepTraits = std::vector<worker::KernelTraits>;

// `bound` is the spec that the plan was made for, and may be empty. A captured
// launch's values count as given, and its buffers do not. For a step without
// traits it goes by the roles in the plan, or else takes floats for plain data.
std::vector<KernelInput> InputsOf(const v1::LaunchPlan& plan,
                                  const StepTraits& traits,
                                  const v1::LaunchSpec& bound);

const v1::ArgumentPlan& ArgumentOf(const v1::LaunchPlan& plan,
                                   const KernelInput& input);

// Returns the number of the random stream that the input draws from.
int StreamOf(const v1::LaunchPlan& plan, const KernelInput& input);

// These two are for values. A number is cut to what the type can hold.
double ValueOf(const v1::LaunchPlan& plan, const KernelInput& input);
void SetValue(const KernelInput& input, double number, v1::LaunchPlan& plan);

void SetFill(const KernelInput& input, v1::Fill fill, v1::LaunchPlan& plan);

// Returns the nearest number that the type holds exactly, and that a launch
// file can spell.
double HeldBy(v1::ScalarType type, double number);

// Gives every field of a buffer mild random content.
void FillPlainly(v1::ArgumentPlan& buffer);

// Returns the values that differ between two plans of one kernel.
std::vector<const KernelInput*> ChangedValues(
    const std::vector<KernelInput>& inputs, const v1::LaunchPlan& before,
    const v1::LaunchPlan& after);

// Returns text such as "n = 13, alpha = -1.5".
std::string DescribeValues(const std::vector<const KernelInput*>& values,
                           const v1::LaunchPlan& plan);

}  // namespace clharvest
