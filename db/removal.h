#pragma once

#include "clharvest/v1/service.pb.h"
#include "db/connection.h"

namespace clharvest {

// Deletes the request's target and all that only it used. A dry run only reads.
StatusOr<v1::RemoveResponse> Remove(Connection& connection,
                                    const v1::RemoveRequest& request);

}  // namespace clharvest
