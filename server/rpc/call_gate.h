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

// Every call goes through this gate, which authorizes it and enforces the limit
// on concurrent calls. Thread-safe.
class CallGate {
 public:
  explicit CallGate(const Resources& resources) : resources_(resources) {}

  // Unless the caller lacks the right or there are too many calls, runs `body`
  // with a stop source that follows the call's cancellation and deadline.
  grpc::Status Handle(grpc::ServerContext* context, Access needed,
                      const std::function<Status(std::stop_source&)>& body);

  // Fails unless the caller has the access that is needed.
  Status Authorize(const grpc::ServerContext& context, Access needed) const;

 private:
  const Resources& resources_;
  std::atomic<int64_t> calls_ = 0;
};

}  // namespace clharvest
