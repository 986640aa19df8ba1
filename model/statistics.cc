#include "model/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace clharvest {
namespace {

__extension__ using Wide = unsigned __int128;

// `mean` is that of the values, rounded. Integer sums keep order from
// mattering.
int64_t Deviation(const std::vector<int64_t>& values, Wide sum, int64_t mean) {
  const size_t count = values.size();
  Wide squares = 0;
  size_t carries = 0;
  for (const int64_t value : values) {
    const auto distance = static_cast<Wide>(std::abs(value - mean));
    if (__builtin_add_overflow(squares, distance * distance, &squares))
      ++carries;
  }
  const long double rounding =
      static_cast<long double>(sum) / count - static_cast<long double>(mean);
  const long double total = std::ldexp(static_cast<long double>(carries), 128) +
                            static_cast<long double>(squares) -
                            count * rounding * rounding;
  return std::llround(std::sqrt(std::max(total, 0.0L) / (count - 1)));
}

}  // namespace

Summary Summarize(std::vector<int64_t> values) {
  const size_t count = values.size();
  if (count == 0) return {};
  const Wide sum = std::accumulate(values.begin(), values.end(), Wide{0});
  const auto value_of_rank = [&](size_t rank) {
    const auto place = values.begin() + static_cast<std::ptrdiff_t>(rank);
    std::ranges::nth_element(values, place);
    return *place;
  };
  Summary summary{.mean = static_cast<int64_t>((sum + count / 2) / count),
                  .median = value_of_rank(count / 2),
                  .minimum = std::ranges::min(values)};
  if (count % 2 == 0) {
    // std::midpoint rounds towards its first argument.
    summary.median =
        std::midpoint(summary.median, value_of_rank(count / 2 - 1));
  }
  if (count > 1)
    summary.standard_deviation = Deviation(values, sum, summary.mean);
  return summary;
}

MedianEstimate EstimateMedian(std::vector<double> values, double confidence) {
  std::ranges::sort(values);
  const size_t count = values.size();
  MedianEstimate estimate{
      std::midpoint(values[(count - 1) / 2], values[count / 2])};
  // The number of values below the true median is binomial.
  double log_chance = -static_cast<double>(count) * std::log(2.0);
  double tail = 0;
  for (size_t below = 0; below < count / 2; ++below) {
    tail += std::exp(log_chance);
    if (2 * tail > 1 - confidence) break;
    estimate.low = values[below];
    estimate.high = values[count - 1 - below];
    log_chance += std::log(static_cast<double>(count - below) /
                           static_cast<double>(below + 1));
  }
  return estimate;
}

}  // namespace clharvest
