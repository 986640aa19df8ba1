// Writing imported records, and taking them out again.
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

// One that was killed stays STARTED.
void FinishImport(Connection& connection, int64_t id, const Status& status);

// Notes that the import holds a known record too, which then outlives the
// removal of the import that brought it.
void Claim(Connection& connection, int64_t record_id, int64_t import_id);

// The records of one transaction. Flush() must come before its end.
class RecordBatch {
 public:
  explicit RecordBatch(Connection& connection)
      : connection_(connection), pools_(connection) {}

  // Stores a record that is not known, and whose kernels are settled. The
  // record gains the problems that storing it finds.
  void Store(Record& record, const Standing& standing, int64_t import_id);

  // Takes what a known record has that its stored one lacks. Returns the number
  // of kernels that were given their source.
  int64_t Revisit(const Record& record, const Standing& standing);

  void Flush() { pools_.Flush(); }

 private:
  int64_t InsertRecord(const Record& record,
                       const std::vector<int64_t>& replaced, int64_t import_id);
  int64_t StoreKernel(const KernelRecord& kernel, int64_t import_id);
  // `result` has its kernel and import.
  void StoreMeasurement(const Record& record, int64_t record_id,
                        const Measurement& measurement, v1::Result result);

  Connection& connection_;
  PoolWriter pools_;
  // Thousands of logs may launch the same few kernels at the same few sizes.
  std::unordered_map<std::string, int64_t> kernel_ids_;
  std::unordered_map<std::string, int64_t> pool_ids_;
};

// Deletes the records that no other import holds, and the kernels and jobs that
// then serve nothing. Returns how many results stay with other figures; their
// medians are left for FinishPools().
StatusOr<int64_t> RemoveImport(Connection& connection, int64_t id);

}  // namespace clharvest
