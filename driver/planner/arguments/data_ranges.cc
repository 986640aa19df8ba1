#include "driver/planner/arguments/data_ranges.h"

#include <algorithm>
#include <cmath>

#include "model/launch/scalar_type.h"

namespace clharvest {
namespace {

// A larger float marks "none yet" or an overflow, and real data stays below it.
constexpr double kLargestThreshold = 1e6;
// Each costs the search up to three candidates.
constexpr size_t kMostThresholdsTried = 6;

// Returns 0 if the length of what the site accesses is the planner's to choose.
int64_t FixedBytes(const PlanTarget& problem, const Site& site) {
  if (site.arguments.size() != 1) return site.object_bytes;
  const int argument = site.arguments.front();
  return problem.request.launch().arguments(argument).elements() *
         ElementBytes(problem.facts.signature.arguments(argument));
}

// Returns how far data should reach to each side of a float.
double MarginOf(double threshold) {
  return threshold == 0 ? 1 : std::abs(threshold) / 2;
}

}  // namespace

std::optional<Choice> IndicesThatFit(const PlanTarget& problem, size_t slot) {
  Interval fitting;
  for (const Site& site : problem.facts.sites) {
    const auto room = static_cast<double>(FixedBytes(problem, site));
    if (room == 0 || !site.suspects.contains(slot)) continue;
    const auto end_at = [&](double index) {
      return problem.facts.formulas.Evaluate(
          site.end, {{}, Point{}, [&](size_t other, Interval /*offsets*/) {
                       return Interval::Of(other == slot ? index : 0);
                     }});
    };
    const double first = end_at(0).low;
    const double step = end_at(1).low - first;
    if (!std::isfinite(step) || step == 0) continue;
    const double lowest = (static_cast<double>(site.bytes) - first) / step;
    const double highest = (room - first) / step;
    fitting = {std::max(fitting.low, std::ceil(std::min(lowest, highest))),
               std::min(fitting.high, std::floor(std::max(lowest, highest)))};
  }
  if (std::isinf(fitting.low) || fitting.low >= fitting.high)
    return std::nullopt;
  return Choice{Choice::kUniform, {fitting.low}, {fitting.high}};
}

std::vector<Choice> AroundThresholds(const PlanTarget& problem, size_t slot) {
  const bool is_float = IsFloat(problem.NumberType(slot));
  std::vector<Choice> choices;
  Interval all = {HUGE_VAL, -HUGE_VAL};
  size_t tried = 0;
  for (const double threshold : problem.facts.uses[slot].thresholds) {
    if (is_float && std::abs(threshold) > kLargestThreshold) continue;
    const double margin = is_float ? MarginOf(threshold) : 1;
    const double low = threshold - margin;
    const double high = threshold + margin;
    all = {std::min(all.low, low), std::max(all.high, high)};
    if (++tried > kMostThresholdsTried) continue;
    if (problem.facts.slots[slot].in_memory) {
      choices.push_back({Choice::kUniform, {low}, {high}});
      continue;
    }
    for (const double value : {threshold, high, low})
      choices.push_back({Choice::kValue, {value}});
  }
  if (!problem.facts.slots[slot].in_memory || tried == 0) return choices;
  choices.insert(choices.begin(), {Choice::kUniform, {all.low}, {all.high}});
  // Real data has more values than the few beside a threshold.
  if (!is_float && all.high > 2)
    choices.insert(
        choices.begin(),
        {Choice::kUniform, {std::min(all.low, 0.0)}, {2 * (all.high - 1)}});
  return choices;
}

}  // namespace clharvest
