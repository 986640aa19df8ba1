#pragma once

#include <atomic>
#include <functional>
#include <stop_token>

#include "server/resources.h"

namespace grpc {
class ServerContext;
class Status;
}  // namespace grpc

namespace clharvest {

// What every call goes through. Thread-safe.
class CallGate {
 public:
  explicit CallGate(const Resources& resources) : resources_(resources) {}

  // Unless the caller lacks the right or there are too many calls, runs `body`
  // with a stop source that follows the call's cancellation and deadline.
  grpc::Status Handle(grpc::ServerContext* context, Access needed,
                      const std::function<Status(std::stop_source&)>& body);

  // Whether the caller has that right.
  Status Authorize(const grpc::ServerContext& context, Access needed) const;

 private:
  const Resources& resources_;
  std::atomic<int64_t> calls_ = 0;
};

}  // namespace clharvest
