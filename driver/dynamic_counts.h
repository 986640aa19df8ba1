// What the checker counts as it simulates a launch.
#pragma once

#include <array>
#include <string_view>

#include "clharvest/v1/research.pb.h"

namespace clharvest {

// Instructions of each kind; then events; then bytes, by address space.
inline constexpr std::array<std::string_view, 21> kDynamicCountNames = {
    "integer_ops",
    "float_ops",
    "comparisons",
    "conversions",
    "address_ops",
    "loads",
    "stores",
    "calls",
    "branches",
    "other_ops",
    "instructions",
    "conditional_branches",
    "barriers",
    "atomics",
    "private_bytes_read",
    "global_bytes_read",
    "constant_bytes_read",
    "local_bytes_read",
    "private_bytes_written",
    "global_bytes_written",
    "local_bytes_written"};

inline v1::FeatureSpace DynamicCountsSpace() {
  v1::FeatureSpace space;
  space.set_name("DynamicCounts");
  space.set_description(
      "What a launch executes and moves, unoptimised, in Oclgrind");
  // It rises with every change to what driver/checker/counter.cc gives.
  space.set_extractor_version("1");
  space.set_per_launch(true);
  space.add_columns("simulated_items");
  for (const std::string_view name : kDynamicCountNames)
    space.add_columns(std::string(name));
  return space;
}

}  // namespace clharvest
