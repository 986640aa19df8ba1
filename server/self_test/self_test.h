#pragma once

#include <functional>
#include <stop_token>

#include "clharvest/v1/service.pb.h"
#include "server/resources.h"

namespace clharvest {

// Does the call SelfTest. What is wrong with a device is a line, not an error.
Status RunSelfTest(Resources& resources, const v1::SelfTestRequest& request,
                   const std::function<Status(const v1::SelfTestLine&)>& send,
                   const std::stop_token& stop);

}  // namespace clharvest
