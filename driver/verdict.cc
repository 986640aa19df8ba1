#include "driver/verdict.h"

#include <algorithm>

namespace clharvest {

Verdict JudgeOutput(const worker::Observations& observations) {
  if (!observations.repeatable()) {
    return {v1::NONDETERMINISTIC,
            "two runs on the same input gave different outputs"};
  }
  if (!observations.input_sensitive()) {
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
