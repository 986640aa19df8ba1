// The rows of dynamic_features, with their plans and samples.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "clharvest/v1/service.pb.h"
#include "db/connection.h"

namespace clharvest {

// What a row holds beside the fields of its Result.
struct ResultPlace {
  std::string scope;
  std::string series;
  std::string uid;
  std::optional<int64_t> record_id;
};

std::optional<int64_t> FindResult(Connection& connection, int64_t kernel_id,
                                  const std::string& series, int64_t attempt);

// Inserts a result whose key is not taken, and returns the row's id.
int64_t InsertResult(Connection& connection, const v1::Result& result,
                     const ResultPlace& place,
                     const std::vector<v1::Sample>& samples);

struct StoredResult {
  v1::Result result;
  // False if the row's key was taken, by a job that ran beside this one. The
  // row that is returned is then that job's.
  bool is_new = false;
};

// Stores a result that a job drove. `result` must have its attempt number and
// job. Returns nothing if its kernel has been removed meanwhile. With
// `for_one_host`, a row of another host that has the same key does not count,
// and the result takes a later attempt number instead.
std::optional<StoredResult> StoreResult(Connection& connection,
                                        v1::Result result,
                                        const std::vector<v1::Sample>& samples,
                                        bool for_one_host);

std::optional<v1::Result> LoadResult(Connection& connection, int64_t id);

StatusOr<v1::GetResultResponse> LoadResultDetails(Connection& connection,
                                                  int64_t id);

// Returns the kernel times of up to 100,000 of the result's timed runs.
std::vector<int64_t> LoadKernelTimes(Connection& connection, int64_t id);

std::vector<v1::Result> LoadLatestResults(Connection& connection,
                                          int64_t kernel_id);

}  // namespace clharvest
