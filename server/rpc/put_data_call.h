// Handles the call PutData.
#pragma once

#include <functional>

#include "clharvest/v1/service.pb.h"
#include "server/resources.h"

namespace clharvest {

// `read` fills in the client's next message, or returns false after its last.
StatusOr<v1::Fill::Data> RunPutData(
    Resources& resources,
    const std::function<StatusOr<bool>(v1::PutDataRequest&)>& read);

}  // namespace clharvest
