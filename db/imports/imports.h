// Writes imported records to the database, and removes them again.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "clharvest/v1/import.pb.h"
#include "db/connection.h"
#include "db/imports/pools.h"
#include "db/imports/record_standing.h"
#include "db/imports/records.h"

namespace clharvest {

int64_t StartImport(Connection& connection, const std::string& path,
                    v1::ImportOptions options);

// Records how the import ended. An import that was killed stays STARTED.
void FinishImport(Connection& connection, int64_t id, const Status& status);

// Gives the import a claim on a stored record. A record stays until every
// import that has a claim on it is removed.
void Claim(Connection& connection, int64_t record_id, int64_t import_id);

// Writes the records of one transaction. Call Flush() before the transaction
// ends.
class RecordBatch {
 public:
  explicit RecordBatch(Connection& connection)
      : connection_(connection), pools_(connection) {}

  // Stores a record that is not in the database, and whose kernels' rules are
  // kSettled. Problems that storing it finds are added to `record`.
  void Store(Record& record, const Standing& standing, int64_t import_id);

  // Handles a record that is in the database already, and stores what the
  // stored copy lacks. Returns the number of kernels that were given their
  // source.
  int64_t Revisit(const Record& record, const Standing& standing);

  void Flush() { pools_.Flush(); }

 private:
  int64_t InsertRecord(const Record& record,
                       const std::vector<int64_t>& replaced, int64_t import_id);
  int64_t StoreKernel(const KernelRecord& kernel, int64_t import_id);
  // `result` must have its kernel's and its import's ids.
  void StoreMeasurement(const Record& record, int64_t record_id,
                        const Measurement& measurement, v1::Result result);

  Connection& connection_;
  PoolWriter pools_;
  // Thousands of logs may launch the same few kernels at the same few sizes.
  std::unordered_map<std::string, int64_t> kernel_ids_;
  std::unordered_map<std::string, int64_t> pool_ids_;
};

// Deletes the records on which no other import has a claim, and the kernels and
// jobs that nothing then uses. Returns how many pooled results remain with
// changed figures; FinishPools() must then compute their medians.
StatusOr<int64_t> RemoveImport(Connection& connection, int64_t id);

}  // namespace clharvest
