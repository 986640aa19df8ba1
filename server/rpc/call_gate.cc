#include "server/rpc/call_gate.h"

#include <grpcpp/server_context.h>

#include <thread>

#include "base/io/text_encoding.h"
#include "base/threads/parallel_for.h"
#include "base/threads/pause.h"
#include "server/rpc/local_peer.h"

namespace clharvest {
namespace {

// A status travels in metadata, of which clients accept 8 KiB, escaped.
constexpr int64_t kMaxStatusBytes = 2048;

std::string_view AuthorizationOf(const grpc::ServerContext& context) {
  const auto header = context.client_metadata().find("authorization");
  if (header == context.client_metadata().end()) return "";
  return {header->second.data(), header->second.size()};
}

// This gRPC API only lets us poll for a call's end.
Status RunWatched(grpc::ServerContext& context,
                  const std::function<Status(std::stop_source&)>& body) {
  std::stop_source stop;
  return Guarded([&] {
    const std::jthread watch([&](const std::stop_token& done) {
      while (Pause(std::chrono::milliseconds(20), done)) {
        if (context.IsCancelled()) stop.request_stop();
      }
    });
    return body(stop);
  });
}

}  // namespace

grpc::Status CallGate::Handle(
    grpc::ServerContext* context, Access needed,
    const std::function<Status(std::stop_source&)>& body) {
  Status status = Authorize(*context, needed);
  if (status.ok()) {
    const Limits& limits = resources_.limits();
    status = ++calls_ > limits.calls ? OverLimit(limits, &Limits::calls,
                                                 "one more call in progress")
                                     : RunWatched(*context, body);
    --calls_;
  }
  if (absl::IsCancelled(status) &&
      context->deadline() <= std::chrono::system_clock::now()) {
    return {grpc::DEADLINE_EXCEEDED, "the call's deadline passed"};
  }
  if (absl::IsCancelled(status) && resources_.shutting_down()) {
    return {grpc::UNAVAILABLE,
            "it is stopping; its jobs go on when it is started again"};
  }
  // Abseil and gRPC number their codes alike.
  return {static_cast<grpc::StatusCode>(status.code()),
          BoundedLog(MessageOf(status), kMaxStatusBytes)};
}

Status CallGate::Authorize(const grpc::ServerContext& context,
                           Access needed) const {
  if (resources_.serves_only_own_user() &&
      !IsOwnUser(context.peer(), resources_.port())) {
    return absl::UnauthenticatedError(
        "this server has no tokens, so it serves only the user who started it; "
        "ask that user to start it with --tokens FILE, and put your token in "
        "$CLHARVEST_TOKEN");
  }
  return resources_.tokens().Authorize(AuthorizationOf(context), needed);
}

}  // namespace clharvest
