// Writes, finds and removes data sets. A new set is written a batch of rows at
// a time and gets its name last, so other writers go on meanwhile and no reader
// sees a part of it.
#pragma once

#include <span>
#include <string>

#include "base/process/job_owner.h"
#include "clharvest/v1/research.pb.h"
#include "db/datasets/set_rows.h"
#include "db/store.h"

namespace clharvest {

// Its arguments must outlive it. Unless Finish() succeeds, it leaves nothing.
class SetWriter {
 public:
  SetWriter(Store& store, const v1::CreateDatasetRequest& request)
      : store_(store), request_(request) {}
  SetWriter(const SetWriter&) = delete;
  SetWriter& operator=(const SetWriter&) = delete;
  ~SetWriter();

  // Every row of a set has the same columns.
  Status Add(std::span<const SetRow> rows);
  // Call it after at least one row. It returns the card, to which it has added
  // the columns and the time.
  StatusOr<std::string> Finish(const std::string& card);

 private:
  Store& store_;
  const v1::CreateDatasetRequest& request_;
  const JobOwner owner_;
  int64_t id_ = 0;
  std::vector<std::string> columns_;
};

// Fails with NOT_FOUND, listing the sets that exist, unless one has this name.
Status FindDataset(Connection& connection, const std::string& name);

// Fails with ALREADY_EXISTS if the request may not take its name.
Status CheckSetName(Connection& connection,
                    const v1::CreateDatasetRequest& request);

void RemoveDataset(Connection& connection, const std::string& name);

// Deletes the sets that have lost all their rows, or whose writer has died.
void DeleteEmptySets(Connection& connection);

// Returns a digest that identifies the set that this job made, in any database
// that it is merged into.
std::string MadeSetDigest(const std::string& job_uid);

}  // namespace clharvest
