#pragma once

#include <functional>
#include <stop_token>

#include "clharvest/v1/service.pb.h"
#include "server/resources.h"

namespace clharvest {

// One Check call. `send` is called by one thread at a time, and only for what
// is committed; its failure ends the check.
Status RunCheck(Resources& resources, v1::CheckRequest request,
                const std::function<Status(const v1::CheckEvent&)>& send,
                const std::stop_token& stop);

}  // namespace clharvest
