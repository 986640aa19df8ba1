#include "driver/verdict.h"

#include <algorithm>

#include "base/launch_size.h"

namespace clharvest {

v1::Result::MemoryCheck MemoryCheckOf(const v1::LaunchPlan& plan) {
  const int64_t checked = plan.check().checked_items();
  if (checked == 0) return v1::Result::NONE;
  return checked == ShapeVolume(plan.global_shape()) ? v1::Result::FULL
                                                     : v1::Result::SAMPLED;
}

void RecordCheck(v1::Result& result) {
  const v1::LaunchCheck& check = result.plan().check();
  result.set_memory_check(MemoryCheckOf(result.plan()));
  if (check.has_active_fraction()) {
    result.set_active_fraction(check.active_fraction());
  }
  // A simulation that ended early may have missed a race.
  if (check.has_active_fraction() || !check.race().empty()) {
    result.set_has_race(!check.race().empty());
  }
}

std::vector<std::string> Remarks(const v1::LaunchCheck& check) {
  std::vector<std::string> remarks(check.notes().begin(), check.notes().end());
  if (!check.race().empty()) remarks.push_back("data race: " + check.race());
  return remarks;
}

Verdict JudgeOutput(const worker::Observations& observations, v1::Inputs rule) {
  if (!observations.trespass().empty()) {
    return {v1::OUT_OF_BOUNDS, observations.trespass()};
  }
  if (!observations.repeatable()) {
    return {v1::NONDETERMINISTIC,
            "two runs on the same input gave different outputs"};
  }
  // cldrive compares whole buffers, and asks this before the next.
  if (!observations.input_sensitive() &&
      (observations.wrote_output() || rule == v1::INPUTS_CLDRIVE)) {
    return {v1::INPUT_INSENSITIVE,
            "runs on different inputs gave the same output"};
  }
  if (!observations.wrote_output()) {
    return {v1::NO_OUTPUT, "no run changed any buffer"};
  }
  return {v1::PASS, ""};
}

std::optional<int64_t> TotalTime(const std::vector<Timestamps>& commands,
                                 int64_t tick_ns) {
  // Weeks: longer than any command, and short enough for the sum not to
  // overflow.
  constexpr uint64_t kLongest = uint64_t{1} << 51;
  int64_t total = 0;
  for (const auto [start, end] : commands) {
    if (start == 0 || end < start || end - start > kLongest)
      return std::nullopt;
    total += static_cast<int64_t>(end - start);
  }
  return total > 0 ? total : std::max<int64_t>(tick_ns, 1);
}

}  // namespace clharvest
