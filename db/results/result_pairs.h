// Finding the results that stand for one launch on two sides.
#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "clharvest/v1/result.pb.h"
#include "db/connection.h"
#include "db/results/stored_devices.h"

namespace clharvest {

// Two devices, or two sets of build options.
struct Sides {
  // Two; with options, those to keep to, if any.
  std::vector<DeviceResults> devices;
  // None or two, canonical. Guessed macros do not count.
  std::vector<std::string> build_options;
  // If not empty, only these results.
  std::set<int64_t> result_ids;
};

// Of the kernels that are `id` but for their build options, those that have
// `options`, which are canonical.
std::vector<int64_t> Variants(Connection& connection, int64_t id,
                              const std::string& options);

// The pairs whose first result is of this kernel. Results pair up if the same
// launch was asked of them, and an outcome that holds for every size pairs with
// each. Where a side has several, those that no runtime variable changed come
// first, then those with the other side's plan, and then those with the most
// runs.
std::vector<std::pair<v1::Result, v1::Result>> PairResults(
    Connection& connection, int64_t kernel_id, const Sides& sides);

}  // namespace clharvest
