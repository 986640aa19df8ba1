#pragma once

#include <functional>
#include <stop_token>

#include "clharvest/v1/research.pb.h"
#include "server/resources.h"

namespace clharvest {

// Handles one Compare call. It stores nothing, and a failure of `send` ends it.
Status RunComparison(Resources& resources, Store& store,
                     const v1::CompareRequest& request,
                     const std::function<Status(const v1::Comparison&)>& send,
                     const std::stop_token& stop);

}  // namespace clharvest
