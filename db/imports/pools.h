// A pool is a result that combines the launches of many imported records.
//
// Count, means and minimum are kept up to date in every transaction, from exact
// sums, so the order of records cannot change them. The median and deviation
// need every launch: they are NULL from a change until FinishPools().
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "db/connection.h"
#include "db/imports/records.h"
#include "db/store.h"

namespace clharvest {

// Updates pools within one transaction. Call Flush() before the transaction
// ends.
class PoolWriter {
 public:
  explicit PoolWriter(Connection& connection) : connection_(connection) {}

  void Add(int64_t result_id, int64_t record_id, const Record& record,
           const std::vector<LaunchSet>& sets);

  // Recomputes a pool from its rows in sample_set, after some were deleted.
  // Deletes the result if none is left, and returns whether it remains.
  bool Rebuild(int64_t result_id);

  void Flush();

 private:
  __extension__ using Sum = __int128;

  struct Totals {
    int64_t runs = 0;
    int64_t incomplete_runs = 0;
    int64_t minimum = INT64_MAX;
    Sum kernel_time = 0;
    Sum transfer_time = 0;
    Sum bytes = 0;
    int64_t runs_without_transfer = 0;
    int64_t runs_without_bytes = 0;

    void Add(std::string_view times, std::optional<int64_t> transfer_time_ns,
             std::optional<int64_t> transferred_bytes, bool complete);
  };

  Totals& Load(int64_t result_id);

  Connection& connection_;
  std::map<int64_t, Totals> changed_;
};

// Computes every median and deviation that a change has left NULL, in bounded
// memory.
Status FinishPools(Store& store);

}  // namespace clharvest
