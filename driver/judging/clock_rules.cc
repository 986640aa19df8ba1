#include "driver/judging/clock_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/strings.h"

namespace clharvest {
namespace {

// Drivers map a device's clock onto the host's, and correct the mapping as they
// go. This much of a difference is put down to that.
constexpr double kRateSlack = 0.02;
constexpr double kOffsetSlackNs = 100'000;

bool IsWithin(double device_ns, int64_t least_ns, int64_t most_ns) {
  return device_ns >= static_cast<double>(least_ns) * (1 - kRateSlack) -
                          kOffsetSlackNs &&
         device_ns <=
             static_cast<double>(most_ns) * (1 + kRateSlack) + kOffsetSlackNs;
}

}  // namespace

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

std::string FaultOfClock(const WatchedCommand& first,
                         const WatchedCommand& second, int64_t least_ns) {
  const std::optional<int64_t> time = TotalTime({first.device}, 1);
  if (!time || !TotalTime({second.device}, 1))
    return "its timestamps are missing or run backwards";
  const auto readable = [](auto ns) {
    return ReadableDuration(static_cast<double>(ns));
  };
  const int64_t waited = first.after_ns - first.before_ns;
  if (*time < least_ns || !IsWithin(static_cast<double>(*time), 0, waited)) {
    return fmt::format("it gave {} for a kernel that the host waited {} for",
                       readable(*time), readable(waited));
  }
  const auto gap = static_cast<int64_t>(second.device.start - first.device.end);
  const int64_t pause = second.before_ns - first.after_ns;
  if (!IsWithin(static_cast<double>(gap), pause,
                second.after_ns - first.before_ns)) {
    return fmt::format("it counted {} across a pause of {}", readable(gap),
                       readable(pause));
  }
  return "";
}

int64_t TickOf(const std::vector<Timestamps>& commands) {
  int64_t tick = 0;
  for (const Timestamps& command : commands) {
    if (command.end != command.start)
      tick = std::gcd(tick, TotalTime({command}, 1).value_or(0));
  }
  return std::max<int64_t>(tick, 1);
}

}  // namespace clharvest
