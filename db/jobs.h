// Jobs: every kernel and result names the one that made it.
#pragma once

#include <cstdint>
#include <string>

#include "clharvest/v1/service.pb.h"
#include "db/store.h"

namespace clharvest {

int64_t StartAddJob(Connection& connection);

int64_t StartDriveJob(Connection& connection, v1::DriveRequest request);

// DONE, CANCELLED or FAILED.
std::string FinalState(const Status& status);

// Sets the job's state. One that was killed stays STARTED.
// Returns `status`, or else a failure to record it.
Status FinishJob(Store& store, int64_t id, Status status);

}  // namespace clharvest
