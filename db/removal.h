#pragma once

#include "clharvest/v1/service.pb.h"
#include "db/store.h"

namespace clharvest {

// Deletes the request's target and all that only it used. A dry run does the
// same and undoes it, so its counts are exact.
StatusOr<v1::RemoveResponse> Remove(Store& store,
                                    const v1::RemoveRequest& request);

}  // namespace clharvest
