#include "driver/judging/size_search.h"

#include <algorithm>
#include <cmath>

#include "model/launch/launch_size.h"

namespace clharvest {
namespace {

// The promise is 20 times the floor. The stored row is timed anew, so the
// search leaves room for the noise between two sittings.
constexpr double kWantedFloors = 30;

}  // namespace

SizeSearch::SizeSearch(int64_t group_size, double longest_run_ns)
    : longest_run_ns_(longest_run_ns), size_(group_size) {
  while (size_ < kDefaultGlobalSize) size_ *= 2;
}

void SizeSearch::Learn(
    const std::vector<std::optional<worker::Measured>>& by_device) {
  if (good_ == 0) {
    for (const auto& measured : by_device)
      counts_.push_back(measured.has_value());
  }
  // The factors by which the time must grow, and by which it may.
  double wanted = 0;
  double allowed = INFINITY;
  for (size_t i = 0; i < by_device.size(); ++i) {
    if (!counts_.at(i)) continue;
    const std::optional<worker::Measured>& measured = by_device[i];
    if (!measured) {
      bad_ = size_;
      is_over_ = 2 * good_ >= bad_;
      size_ = is_over_ ? good_ : 2 * good_;
      return;
    }
    wanted =
        std::max(wanted, kWantedFloors *
                             static_cast<double>(measured->launch_floor_ns()) /
                             static_cast<double>(measured->median_ns()));
    allowed = std::min(
        allowed, longest_run_ns_ / static_cast<double>(measured->run_ns()));
  }
  good_ = size_;
  const auto may_grow = [&](int64_t factor) {
    return static_cast<double>(factor) <= allowed && good_ * factor < bad_;
  };
  is_over_ = wanted <= 1 || !may_grow(2);
  if (is_over_) return;
  // It passes over sizes that are too small even if the time grows with the
  // square of the size.
  int64_t factor = 2;
  while (static_cast<double>(factor * factor) < wanted && may_grow(2 * factor))
    factor *= 2;
  size_ = good_ * factor;
}

}  // namespace clharvest
