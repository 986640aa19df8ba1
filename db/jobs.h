// Jobs: every kernel and result names the one that made it.
#pragma once

#include <cstdint>

#include "clharvest/v1/service.pb.h"
#include "db/store.h"

namespace clharvest {

int64_t StartAddJob(Connection& connection);

int64_t StartDriveJob(Connection& connection, const v1::DriveRequest& request);

// Marks the job DONE, CANCELLED or FAILED. One that was killed stays STARTED.
// Returns `status`, or else a failure to record it.
Status FinishJob(Store& store, int64_t id, Status status);

}  // namespace clharvest
