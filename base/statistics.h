#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "clharvest/v1/result.pb.h"

namespace clharvest {

// Each figure is rounded to the nearest integer, halves up.
struct Summary {
  int64_t mean = 0;
  int64_t median = 0;
  int64_t minimum = 0;
  // Of the sample (divisor n - 1), so there is none for a single value.
  std::optional<int64_t> standard_deviation;
};

// `values` are not negative, and there is at least one. Their order has no
// effect on any figure.
Summary Summarize(std::vector<int64_t> values);

// Sets the four kernel_time fields.
void SetKernelTimes(const Summary& summary, v1::Result& result);

}  // namespace clharvest
