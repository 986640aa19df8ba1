#include "db/results/packed_times.h"

#include <fmt/format.h>

namespace clharvest {

std::string PackSamples(const std::vector<v1::Sample>& samples) {
  std::string packed = "[";
  for (const v1::Sample& sample : samples) {
    packed += fmt::format("{}[{},{}]", packed.size() == 1 ? "" : ",",
                          sample.kernel_time_ns(), sample.transfer_time_ns());
  }
  return packed + "]";
}

void AppendKernelTime(std::string& packed, int64_t kernel_time_ns) {
  if (packed.empty()) {
    packed.push_back('[');
  } else {
    packed.back() = ',';
  }
  const fmt::format_int digits(kernel_time_ns);
  packed.append(digits.data(), digits.size()) += ']';
}

std::vector<int64_t> UnpackKernelTimes(std::string_view packed) {
  std::vector<int64_t> times;
  ForEachRun(packed, 0, [&](int64_t kernel, auto /*transfer*/) {
    times.push_back(kernel);
  });
  return times;
}

}  // namespace clharvest
