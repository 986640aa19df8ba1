// Handles the calls ReadSources and ReadLaunch, which read files that a client
// sent. They never touch the server's own files.
#pragma once

#include <functional>

#include "base/limits.h"
#include "base/status.h"
#include "clharvest/v1/files.pb.h"

namespace clharvest {

// A failure of `send` ends the reading.
Status ReadSentSources(
    const v1::ReadSourcesRequest& request, const Limits& limits,
    const std::function<Status(const v1::ReadSourcesResponse&)>& send);

StatusOr<v1::ReadLaunchResponse> ReadSentLaunch(
    const v1::ReadLaunchRequest& request, const Limits& limits);

}  // namespace clharvest
