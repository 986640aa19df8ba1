// Jobs: every kernel and result names the one that made it.
#pragma once

#include <cstdint>
#include <string>

#include "db/store.h"

namespace clharvest {

// For the kinds that cannot be carried on: ADD and DATASET.
int64_t StartJob(Connection& connection, const std::string& kind,
                 const std::string& request = "");

// DONE, CANCELLED or FAILED.
std::string FinalState(const Status& status);

// A job that was killed stays STARTED.
void SetFinalState(Connection& connection, int64_t id, const Status& status);

// The same in a transaction of its own. Returns `status`, or else a failure to
// record it.
Status FinishJob(Store& store, int64_t id, Status status);

}  // namespace clharvest
