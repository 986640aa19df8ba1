// Records the start and end of jobs. Every kernel and result that a job makes
// names that job.
#pragma once

#include <cstdint>
#include <string>

#include "db/store.h"

namespace clharvest {

// Records a job of a kind that cannot be resumed, ADD or DATASET, and returns
// its id.
int64_t StartJob(Connection& connection, const std::string& kind,
                 const std::string& request = "");

// Returns "DONE", "CANCELLED" or "FAILED".
std::string FinalState(const Status& status);

// Records how the job ended. A job that was killed stays STARTED.
void SetFinalState(Connection& connection, int64_t id, const Status& status);

// Calls SetFinalState() in a transaction of its own. Returns `status`, or, if
// that is OK, any failure to record it.
Status FinishJob(Store& store, int64_t id, Status status);

}  // namespace clharvest
