// Pairs up the results of one launch on the two sides of a comparison.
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
  // The two devices to compare. If build options are compared instead, results
  // are limited to these devices, unless there are none.
  std::vector<DeviceResults> devices;
  // Empty, or the two canonical sets of options to compare. Guessed macros do
  // not count.
  std::vector<std::string> build_options;
  // If this is not empty, only these results take part.
  std::set<int64_t> result_ids;
};

// Returns the kernels that differ from kernel `id` at most in their build
// options, and whose options are the canonical `options`.
std::vector<int64_t> Variants(Connection& connection, int64_t id,
                              const std::string& options);

// Returns the pairs whose first result is of this kernel. Results pair up if
// the same launch was asked of them, and an outcome that holds for every size
// pairs with each. Where a side has several, those that no runtime variable
// changed come first, then those with the other side's plan, and then those
// with the most runs.
std::vector<std::pair<v1::Result, v1::Result>> PairResults(
    Connection& connection, int64_t kernel_id, const Sides& sides);

}  // namespace clharvest
