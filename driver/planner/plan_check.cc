#include "driver/planner/plan_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "driver/planner/choices.h"
#include "driver/planner/output/second_opinion.h"
#include "driver/planner/planner.h"
#include "model/launch/launch_plan.h"
#include "model/launch/launch_size.h"

namespace clharvest {
namespace {

// No device takes larger groups, and the simulator holds a group at once.
constexpr int64_t kLargestGroup = 16384;

}  // namespace

bool CanSimulate(const v1::LaunchPlan& plan,
                 const worker::PlanRequest& request) {
  const Shape shape = ShapeOf(plan);
  int64_t bytes = 0;
  for (const v1::ArgumentPlan& argument : plan.arguments()) {
    bytes += BufferBytes(argument);
  }
  return Volume(shape.Groups()) * Volume(shape.local) == Volume(shape.global) &&
         Volume(shape.local) <= kLargestGroup &&
         bytes <= request.max_launch_bytes();
}

std::string WhyNotSimulated(const KernelFacts& facts,
                            const v1::LaunchPlan& step,
                            const worker::PlanRequest& request) {
  if (!CanSimulate(step, request)) return "the launch fits no device";
  const auto& unknown = request.unknown();
  for (size_t i = 0; i < facts.slots.size(); ++i) {
    const int argument = facts.slots[i].argument;
    if (facts.uses[i].steers() &&
        std::count(unknown.begin(), unknown.end(), argument) > 0)
      return fmt::format(
          "what it accesses depends on '{}', whose content the simulation of "
          "the earlier steps does not settle",
          step.arguments(argument).argument().name());
  }
  return "";
}

bool IsTooLarge(const Assessment& assessment) {
  return assessment.trace.fault &&
         assessment.trace.fault->kind == Fault::kTooLarge;
}

worker::Planned Report(const PlanTarget& problem, const Assessment& assessment,
                       int64_t candidates) {
  worker::Planned planned;
  planned.set_planner_version(kPlannerVersion);
  v1::LaunchPlan& plan = *planned.mutable_plan() = assessment.plan;
  if (problem.request.inputs() == v1::INPUTS_AUTO) NameRoles(problem, plan);
  v1::LaunchCheck& check = *plan.mutable_check();
  const Trace& trace = assessment.trace;
  planned.set_too_large(IsTooLarge(assessment));
  check.set_candidates(candidates);
  // A round of a loop takes at least four instructions.
  check.set_too_long(trace.over_budget ||
                     trace.longest_unit > 4 * int64_t{65535});
  check.set_checked_items(trace.items);
  check.set_race(trace.race);
  check.set_unused_read(trace.unused_read);
  check.set_unset_read(trace.unset_read);
  if (trace.fault) {
    check.set_checked_items(
        std::min(trace.items + 1, Volume(ShapeOf(plan).global)));
    check.set_invalid_access(trace.fault->description);
  } else if (!trace.unsupported.empty()) {
    check.set_checked_items(0);
    check.add_notes("not checked: Oclgrind cannot simulate the kernel: " +
                    trace.unsupported);
  } else if (assessment.too_long()) {
    check.set_checked_items(0);
    check.add_notes("not checked: the kernel runs too long to simulate");
  } else {
    check.set_active_fraction(assessment.active_fraction);
    check.set_coverage(assessment.coverage());
  }
  if (plan.runtime_picks_group() && trace.items > 0 &&
      Volume(ShapeOf(plan).global) > 1 && problem.facts.uses_group()) {
    check.set_assumes_group(true);
    check.add_notes("the runtime picks the group, and only groups of " +
                    ShapeName(plan.local_shape()) + " were simulated");
  }
  if (trace.items > 0 && SubGroupsMayDiffer(problem.facts, ShapeOf(plan))) {
    check.set_assumes_group(true);
    check.add_notes(fmt::format(
        "the device picks its sub-groups, and those of {} were checked",
        problem.facts.sub_group_size));
    if (!trace.sub_group_fault.empty()) check.add_notes(trace.sub_group_fault);
  }
  check.set_divergent_barrier(trace.divergent_barrier);
  check.set_division_by_zero(trace.division_by_zero);
  check.set_unwaited_copy(trace.unwaited_copy);
  if (auto expected = ExpectedOf(problem.facts, assessment))
    *planned.mutable_expected() = *std::move(expected);
  return planned;
}

}  // namespace clharvest
