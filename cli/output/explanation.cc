#include "cli/output/explanation.h"

#include <fmt/format.h>

#include "base/strings.h"
#include "model/launch/launch_plan.h"
#include "model/launch/launch_size.h"
#include "model/launch/scalar_type.h"
#include "model/launch/workload.h"

namespace clharvest {
namespace {

constexpr int kMostNumbersShown = 8;

std::string Describe(const v1::Fill& fill) {
  if (fill.has_uniform()) {
    return fmt::format("random from {} to {}", fill.uniform().low(),
                       fill.uniform().high());
  }
  if (fill.has_ramp()) {
    return fmt::format("from {} in steps of {}", fill.ramp().start(),
                       fill.ramp().step());
  }
  if (fill.has_permutation()) {
    return fmt::format("0 to {}, shuffled", fill.permutation() - 1);
  }
  if (fill.has_data()) return "the file with SHA-256 " + fill.data().sha256();
  if (fill.like_rand()) return "random, as from rand()";
  const auto& numbers =
      (fill.has_one_of() ? fill.one_of() : fill.values()).numbers();
  if (numbers.size() == 1) return numbers[0];
  const int shown = std::min(numbers.size(), kMostNumbersShown);
  return fmt::format("{}({}{})", fill.has_one_of() ? "random, from " : "",
                     fmt::join(numbers.begin(), numbers.begin() + shown, ", "),
                     shown < numbers.size() ? ", ..." : "");
}

std::string Describe(
    const google::protobuf::RepeatedPtrField<v1::Fill>& fills) {
  std::vector<std::string> parts;
  for (const v1::Fill& fill : fills) {
    parts.push_back((fill.field().empty() ? "" : "." + fill.field() + " = ") +
                    Describe(fill));
  }
  return Join(parts, "; ");
}

std::string Describe(const v1::ArgumentPlan& plan) {
  const v1::Argument& argument = plan.argument();
  std::string text = Declaration(argument);
  if (plan.is_null()) {
    text += " = NULL";
  } else if (plan.has_view()) {
    text += fmt::format(
        ": {}the buffer '{}'{}",
        plan.elements() == 0 ? "" : Count(plan.elements(), "element") + " of ",
        plan.view().buffer(),
        plan.view().offset() == 0
            ? ""
            : fmt::format(", from byte {}", plan.view().offset()));
  } else if (argument.kind() == v1::Argument::VALUE) {
    text += (argument.fields().empty() ? " = " : ": ") + Describe(plan.fills());
  } else if (argument.kind() == v1::Argument::SAMPLER) {
    const v1::Sampler& sampler = plan.sampler();
    text += fmt::format(
        ": {} coordinates, {}, {}",
        sampler.normalized() ? "normalized" : "pixel",
        Lowercase(v1::Sampler::Addressing_Name(sampler.addressing())),
        sampler.linear() ? "linear" : "nearest");
  } else {
    text +=
        ": " +
        (argument.kind() == v1::Argument::IMAGE
             ? fmt::format("{} {} pixels of {}", ShapeName(plan.image_shape()),
                           plan.has_image_format()
                               ? Uppercase(plan.image_format().order())
                               : "RGBA",
                           plan.has_image_format()
                               ? std::string_view(plan.image_format().type())
                               : ScalarName(argument.scalar_type()))
             : Count(plan.elements(), "element"));
    if (!plan.fills().empty()) text += ", " + Describe(plan.fills());
  }
  if (!plan.role().empty()) text += "\n    used as: " + plan.role();
  if (!plan.other_fills().empty()) {
    text += "\n    in the other inputs: " + Describe(plan.other_fills());
  }
  return text;
}

std::string ExplainCheck(const v1::Result& result) {
  const v1::LaunchCheck& check = result.plan().check();
  if (result.memory_check() == v1::Result::NONE) {
    return "The launch was not simulated; only guard regions on the device "
           "watched its accesses.\n";
  }
  std::string text;
  if (check.candidates() > 1) {
    text = fmt::format("The planner tried {}.\n",
                       Count(check.candidates(), "launch", "launches"));
  }
  if (!check.invalid_access().empty()) {
    return text + (check.candidates() > 1 ? "None was valid. " : "") +
           "The simulator found an invalid access, so the kernel was not run "
           "on the device.\n";
  }
  text += fmt::format(
      "The simulator ran {} of {} and found no invalid access.\n",
      check.checked_items(), Count(WorkItemsOf(result.plan()), "work-item"));
  if (!check.has_active_fraction()) return text;
  if (result.has_coverage())
    text += fmt::format("They ran {:.3g}% of the kernel's basic blocks.\n",
                        100 * result.coverage());
  if (!result.plan_warnings().empty())
    text += fmt::format("The plan may be unlike real use ({}).\n",
                        result.plan_warnings());
  return text +
         fmt::format("{}{:.3g}% of the work-items write output.\n",
                     result.memory_check() == v1::Result::FULL ? "" : "About ",
                     100 * check.active_fraction());
}

std::string ExplainOutput(const v1::Result& result) {
  switch (result.outcome()) {
    case v1::PASS:
      if (result.inputs() == v1::INPUTS_CAPTURED)
        return "Two runs on the captured inputs gave the same output, so the "
               "kernel was timed.";
      return "Two runs on the same inputs gave the same output, and a run on "
             "other "
             "inputs gave another, so the kernel was timed.";
    case v1::INPUT_INSENSITIVE:
      return result.inputs() == v1::INPUTS_CLDRIVE
                 ? "The buffers ended the same for both sets of inputs."
                 : "Every number that the kernel changed ended the same for "
                   "both "
                   "sets of inputs.";
    case v1::WRONG_OUTPUT:
      return "The device's output differs from the simulator's, in a fresh "
             "worker too. The device's compiler may be at fault, or the kernel "
             "may break a rule of the language that nothing here looks for.";
    case v1::NO_OUTPUT:
      return "Every buffer ended as it began, for both sets of inputs.";
    case v1::NONDETERMINISTIC:
      return result.has_race()
                 ? "Two runs on the same inputs differed, which the data race "
                   "may explain."
                 : "Two runs on the same inputs differed. The order of atomic "
                   "operations, or memory that was never set, can cause that.";
    default:
      return "";
  }
}

std::string DescribeRange(const v1::LaunchPlan& step) {
  return fmt::format(
      "{} work-items{} in groups {}", ShapeName(step.global_shape()),
      step.global_offset().empty()
          ? ""
          : fmt::format(" from ({})", fmt::join(step.global_offset(), ", ")),
      step.runtime_picks_group() ? "that the runtime picks"
                                 : "of " + ShapeName(step.local_shape()));
}

}  // namespace

std::string DescribePlan(const v1::LaunchPlan& plan) {
  std::string text =
      fmt::format("{}, seed {}\n",
                  plan.steps().empty() ? DescribeRange(plan)
                                       : Count(plan.steps_size(), "step"),
                  plan.seed());
  for (const v1::ArgumentPlan& buffer : plan.buffers())
    text += "buffer " + Describe(buffer) + "\n";
  for (int i = 0; i < StepCount(plan); ++i) {
    const v1::LaunchPlan& step = StepOf(plan, i);
    if (!plan.steps().empty())
      text += AboutStep(plan, i, DescribeRange(step)) + "\n";
    for (const v1::ArgumentPlan& argument : step.arguments())
      text += (plan.steps().empty() ? "" : "  ") + Describe(argument) + "\n";
  }
  return text;
}

std::string ExplainOutcome(const v1::Result& result) {
  if (result.memory_check() == v1::Result::MEMORY_CHECK_UNSPECIFIED) return "";
  return ExplainCheck(result) + ExplainOutput(result) +
         (result.near_floor()
              ? "\nIts time is too near the launch floor to say much about it."
              : "");
}

}  // namespace clharvest
