#include "model/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace clharvest {
namespace {

__extension__ using Wide = unsigned __int128;
using Reader = std::function<void(const ValueBatchSink&)>;

// The value of `rank`, from 0. Each pass narrows [low, high] to one of its
// parts.
int64_t ValueOfRank(const Reader& read, size_t rank, int64_t low,
                    int64_t high) {
  constexpr int64_t kParts = 65536;
  while (low < high) {
    const int64_t width = (high - low) / kParts + 1;
    std::vector<size_t> counts(kParts);
    read([&](const std::vector<int64_t>& values) {
      for (const int64_t value : values) {
        if (value >= low && value <= high) {
          ++counts[static_cast<size_t>((value - low) / width)];
        }
      }
    });
    for (size_t part = 0; rank >= counts.at(part); low += width) {
      rank -= counts[part++];
    }
    high = low + std::min(width - 1, high - low);
  }
  return low;
}

// `mean` is `sum` / `count`, rounded. Integer sums keep order from mattering.
int64_t Deviation(const Reader& read, size_t count, Wide sum, int64_t mean) {
  Wide squares = 0;
  size_t carries = 0;
  read([&](const std::vector<int64_t>& values) {
    for (const int64_t value : values) {
      const auto distance = static_cast<Wide>(std::abs(value - mean));
      if (__builtin_add_overflow(squares, distance * distance, &squares)) {
        ++carries;
      }
    }
  });
  const long double rounding =
      static_cast<long double>(sum) / count - static_cast<long double>(mean);
  const long double total = std::ldexp(static_cast<long double>(carries), 128) +
                            static_cast<long double>(squares) -
                            count * rounding * rounding;
  return std::llround(std::sqrt(std::max(total, 0.0L) / (count - 1)));
}

}  // namespace

Summary Summarize(const std::vector<int64_t>& values) {
  return SummarizeInPasses([&](const ValueBatchSink& sink) { sink(values); },
                           values.size());
}

Summary SummarizeInPasses(const Reader& read, size_t most_held) {
  size_t count = 0;
  Wide sum = 0;
  int64_t low = INT64_MAX;
  int64_t high = 0;
  std::vector<int64_t> held;
  read([&](const std::vector<int64_t>& values) {
    for (const int64_t value : values) {
      if (++count <= most_held) held.push_back(value);
      sum += static_cast<Wide>(value);
      low = std::min(low, value);
      high = std::max(high, value);
    }
  });
  if (count == 0) return {};
  const bool all_held = count == held.size();
  const auto value_of_rank = [&](size_t rank) {
    if (!all_held) return ValueOfRank(read, rank, low, high);
    const auto place = held.begin() + static_cast<std::ptrdiff_t>(rank);
    std::ranges::nth_element(held, place);
    return *place;
  };
  Summary summary{.mean = static_cast<int64_t>((sum + count / 2) / count),
                  .median = value_of_rank(count / 2),
                  .minimum = low};
  if (count % 2 == 0) {
    // std::midpoint rounds towards its first argument.
    summary.median =
        std::midpoint(summary.median, value_of_rank(count / 2 - 1));
  }
  if (count > 1) {
    const Reader read_held = [&](const ValueBatchSink& sink) { sink(held); };
    summary.standard_deviation =
        Deviation(all_held ? read_held : read, count, sum, summary.mean);
  }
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
