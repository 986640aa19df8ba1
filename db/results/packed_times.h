// Reads and writes the two JSON forms of the column sample_set.times_ns.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "clharvest/v1/result.pb.h"

namespace clharvest {

// Returns the first form, "[[kernel,transfer],...]".
std::string PackSamples(const std::vector<v1::Sample>& samples);

// Appends to the second form, "[kernel,...]", which is for runs that share one
// transfer time.
void AppendKernelTime(std::string& packed, int64_t kernel_time_ns);

std::vector<int64_t> UnpackKernelTimes(std::string_view packed);

// Calls visit(kernel time, optional transfer time) for each run.
// `shared_transfer_ns` is that of the second form, if it is known.
template <typename Visit>
void ForEachRun(std::string_view packed,
                std::optional<int64_t> shared_transfer_ns, Visit visit) {
  const char* at = packed.data();
  const char* const end = at + packed.size();
  const auto next = [&](int64_t& number) {
    while (at < end && (*at < '0' || *at > '9')) ++at;
    if (at == end) return false;
    at = std::from_chars(at, end, number).ptr;
    return true;
  };
  int64_t kernel = 0;
  int64_t transfer = 0;
  const bool in_pairs = packed.starts_with("[[");
  while (next(kernel) && (!in_pairs || next(transfer))) {
    visit(kernel, in_pairs ? transfer : shared_transfer_ns);
  }
}

}  // namespace clharvest
