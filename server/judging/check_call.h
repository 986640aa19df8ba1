// Handles one Check call. It stores the programs that came with the request,
// and then runs a check job on them.
#pragma once

#include <functional>
#include <stop_token>

#include "clharvest/v1/service.pb.h"
#include "server/resources.h"

namespace clharvest {

// `send` is called on this thread, and only for what is committed. Its failure
// stops the job.
Status RunCheck(Resources& resources, v1::CheckRequest request,
                const std::function<Status(const v1::CheckEvent&)>& send,
                std::stop_source& stop);

}  // namespace clharvest
