#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "clharvest/v1/result.pb.h"
#include "db/connection.h"

namespace clharvest {

// Stores a result that another clharvest drove. If both databases hold attempts
// at the same launch, all are kept and numbered anew in the order that they
// were made, so that the latest is the same whichever was merged first.
void StoreMergedResult(Connection& connection, v1::Result result,
                       const std::vector<v1::Sample>& samples,
                       const std::string& uid, int64_t record_id);

}  // namespace clharvest
