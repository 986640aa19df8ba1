#pragma once

#include <functional>
#include <stop_token>

#include "clharvest/v1/import.pb.h"
#include "server/resources.h"

namespace clharvest {

// Fills in the client's next message, or returns false after its last.
using ImportReader = std::function<StatusOr<bool>(v1::ImportRequest&)>;

// Turns the messages of one Import call back into files, and imports them as
// they arrive.
StatusOr<v1::ImportResponse> RunImport(Resources& resources,
                                       const ImportReader& read,
                                       const std::stop_token& stop);

}  // namespace clharvest
