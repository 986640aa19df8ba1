// Summaries of times. Values are not negative, and their order has no effect on
// any figure.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace clharvest {

// Each figure is rounded to the nearest integer, halves up. All are 0 if there
// are no values.
struct Summary {
  int64_t mean = 0;
  int64_t median = 0;
  int64_t minimum = 0;
  // This is the sample's (divisor n - 1), so it is absent for a single value.
  std::optional<int64_t> standard_deviation;

  bool operator==(const Summary&) const = default;
};

Summary Summarize(std::vector<int64_t> values);

// A median, with a confidence interval that assumes no distribution.
struct MedianEstimate {
  double median = 0;
  // Absent if there are too few values for one.
  std::optional<double> low;
  std::optional<double> high;
};

// `values` is not empty. The interval holds the true median with a probability
// of at least `confidence`.
MedianEstimate EstimateMedian(std::vector<double> values, double confidence);

}  // namespace clharvest
