#include "base/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace clharvest {

Summary Summarize(std::vector<int64_t> values) {
  __extension__ using Wide = __int128;
  std::ranges::sort(values);
  const size_t count = values.size();
  const Wide sum = std::accumulate(values.begin(), values.end(), Wide{0});
  Summary summary{
      .mean = static_cast<int64_t>((sum + count / 2) / count),
      // std::midpoint rounds towards its first argument.
      .median = std::midpoint(values[count / 2], values[(count - 1) / 2]),
      .minimum = values.front()};
  if (count > 1) {
    const long double mean = static_cast<long double>(sum) / count;
    long double squares = 0;
    for (const int64_t value : values) {
      squares += (value - mean) * (value - mean);
    }
    summary.standard_deviation = std::llround(std::sqrt(squares / (count - 1)));
  }
  return summary;
}

void SetKernelTimes(const Summary& summary, v1::Result& result) {
  result.set_kernel_time_ns(summary.mean);
  result.set_kernel_time_median_ns(summary.median);
  result.set_kernel_time_min_ns(summary.minimum);
  if (summary.standard_deviation) {
    result.set_kernel_time_stddev_ns(*summary.standard_deviation);
  }
}

}  // namespace clharvest
