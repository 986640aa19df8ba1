#include "driver/judging/clock_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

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

// Returns the longest step of which each time is a multiple that has been
// rounded, or else 1.
int64_t FractionalTick(const std::set<int64_t>& times) {
  // A shorter step, or fewer times, could fit by chance.
  constexpr double kShortestStep = 16;
  constexpr size_t kFewestTimes = 8;
  if (times.size() < kFewestTimes) return 1;
  const auto least = static_cast<double>(*times.begin());
  for (int ticks = 1; least / ticks >= kShortestStep; ++ticks) {
    // Each time that fits makes the step more exact for the next.
    double step = least / ticks;
    const bool fits =
        std::ranges::all_of(times, [&, last = least](int64_t whole) mutable {
          const auto time = static_cast<double>(whole);
          const double count = std::round(time / step);
          const bool is_near = std::abs(time - count * step) <=
                               1 + time / std::exchange(last, time);
          step = time / count;
          return is_near;
        });
    if (fits) return std::llround(step);
  }
  return 1;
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
  std::set<int64_t> times;
  for (const Timestamps& command : commands) {
    if (const auto time = TotalTime({command}, 1);
        time && command.end != command.start)
      times.insert(*time);
  }
  const int64_t tick = std::accumulate(times.begin(), times.end(), int64_t{0},
                                       std::gcd<int64_t, int64_t>);
  return tick > 1 ? tick : FractionalTick(times);
}

}  // namespace clharvest
