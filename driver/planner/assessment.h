// Simulating one launch, and saying how good it is.
#pragma once

#include <cstdint>
#include <vector>

#include "driver/planner/recipe.h"
#include "driver/planner/sampling.h"
#include "driver/planner/simulator.h"

namespace clharvest {

// With this share of its work-items writing output, a launch is not searched
// further. It leaves room for a stencil's idle border.
inline constexpr double kEnoughActive = 0.85;

struct Assessment {
  // With the lengths that the simulation called for.
  v1::LaunchPlan plan;
  // Of both sets of inputs, where both were run.
  Trace trace;
  // Those that were simulated to their end on the main inputs, as in Trial.
  std::vector<Point> units;
  double active_fraction = 0;
  // The share of the work-items that access a buffer or an image.
  double busy_fraction = 0;
  // All work-items read, and a few in each group write.
  bool reduces = false;
  // The other inputs gave the same output.
  bool insensitive = false;
  // They gave another value in some place that both sets wrote.
  bool values_differ = false;
  // How much of the work that was asked for it does soundly, up to 1. Of an
  // invalid launch, how far it got.
  double merit = 0;

  bool valid() const {
    return !trace.fault && !trace.over_budget && trace.unsupported.empty();
  }
  bool idle() const { return valid() && !trace.changed_output; }
  // So little of it ended within the budgets that it counts as not simulated.
  bool too_long() const {
    return trace.over_budget && trace.writers.size() < 2;
  }
  // The share of the blocks that ran on the main inputs.
  double coverage() const;
  // Nothing is wrong with it that other arguments could mend.
  bool flawless() const;
  // Its numbers might be mended by other data.
  bool poor_output() const;
};

// Counts all that is simulated for one plan, so that the work is bounded.
class Assessor {
 public:
  explicit Assessor(Simulator& simulator) : simulator_(simulator) {}

  // `draft` may have open-ended buffers. A glance skips the other inputs unless
  // the main ones reach the merit `to_beat`.
  Assessment Assess(const PlanTarget& problem, v1::LaunchPlan draft,
                    Effort effort, double to_beat = 0);

  // From now on, every sample holds the items that showed these flaws. Returns
  // false if it held them already.
  bool Pin(const Trace& trace);

  // From now on, a glance gives up on a unit that needs more instructions.
  void LimitGlances(int64_t instructions) { glance_limit_ = instructions; }

  int64_t instructions() const { return instructions_; }
  int64_t candidates() const { return candidates_; }
  // Whether some candidate needed more memory than a launch may have.
  bool met_too_large() const { return met_too_large_; }

 private:
  Trace Simulate(const PlanTarget& problem, const v1::LaunchPlan& plan,
                 const Sampling& sampling, Effort effort, InputSet inputs,
                 int64_t sub_group_size = 0);
  void AllowForOtherSubGroups(const PlanTarget& problem,
                              const v1::LaunchPlan& plan,
                              const Sampling& sampling, Effort effort,
                              Trace& trace);

  Simulator& simulator_;
  std::vector<Point> pinned_;
  int64_t glance_limit_ = INT64_MAX;
  int64_t instructions_ = 0;
  int64_t candidates_ = 0;
  bool met_too_large_ = false;
};

// Runs the trial. If it reads unset memory, it runs again with other content
// there, and the trace keeps the read only if the output follows it. Adds all
// that it simulates to `instructions`.
Trace RunWithFillers(const KernelFacts& facts, Trial trial,
                     Simulator& simulator, int64_t& instructions);

// Whether the kernel reads anything in which the plan's two sets of inputs
// differ.
bool ReadsAnyInput(const KernelFacts& facts, const v1::LaunchPlan& plan);

// Ends the open-ended buffers of a launch that `trace` covers all, part or none
// of. What was not simulated is allowed for by the formulas.
void SetLengths(const KernelFacts& facts, const Trace& trace,
                v1::LaunchPlan& plan);

}  // namespace clharvest
