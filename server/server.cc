#include "server/server.h"

#include <arpa/inet.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <algorithm>
#include <climits>

#include "base/strings.h"
#include "grpc/health/v1/health.pb.h"
#include "server/drive_job.h"
#include "server/rpc_handlers.h"
#include "server/rpc_log.h"

namespace clharvest {
namespace {

// For calls in progress to end by themselves at shutdown.
constexpr std::chrono::milliseconds kShutdownGrace(200);

bool IsLoopback(const std::string& host) {
  in_addr address{};
  return host == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 &&
          ntohl(address.s_addr) >> 24 == 127);
}

// Returns the host part.
StatusOr<std::string> CheckAddress(const ServerOptions& options) {
  const size_t colon = options.listen.rfind(':');
  const int64_t port =
      colon == std::string::npos || colon == 0
          ? -1
          : ParseInteger(options.listen.substr(colon + 1)).value_or(-1);
  if (port < 0 || port > 65535) {
    return InvalidArgument("'{}' is not HOST:PORT", options.listen);
  }
  std::string host = options.listen.substr(0, colon);
  if (!IsLoopback(host) && !options.insecure) {
    return InvalidArgument(
        "{} is not a loopback address, and whoever can connect can run code on "
        "this machine; pass --insecure if that is intended",
        host);
  }
  return host;
}

// Leaves room for a program or data over the limit to arrive and be refused by
// name.
int MaxRequestBytes(const Limits& limits) {
  return static_cast<int>(std::clamp<int64_t>(
      4 * limits.program_bytes + 2 * limits.launch_data_bytes,
      int64_t{64} << 20, INT_MAX));
}

}  // namespace

struct Server::Parts {
  Resources resources;
  std::unique_ptr<grpc::Service> service = MakeRpcHandlers(resources);
  std::unique_ptr<grpc::Server> server;
};

Server::Server(const ServerOptions& options)
    : parts_(new Parts{.resources = Resources(options)}) {}

Server::~Server() {
  parts_->resources.BeginShutdown();
  if (parts_->server != nullptr) {
    parts_->server->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
  }
}

StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  std::unique_ptr<Server> server(new Server(options));
  Parts& parts = *server->parts_;
  grpc::EnableDefaultHealthCheckService(true);
  // Links the health service's description, for reflection to find.
  grpc::health::v1::HealthCheckRequest::descriptor();
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  builder.RegisterService(parts.service.get());
  builder.SetMaxReceiveMessageSize(MaxRequestBytes(options.limits));
  if (options.log_rpc) LogEveryCall(builder);

  std::string host;
  int port = 0;
  if (!options.listen.empty()) {
    ASSIGN_OR_RETURN(host, CheckAddress(options));
    ASSIGN_OR_RETURN(Store * store, parts.resources.OpenStore(true));
    RETURN_IF_ERROR(ResumeJobs(parts.resources, *store));
    // Otherwise a second server on the port would silently share its calls.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.AddListeningPort(options.listen, grpc::InsecureServerCredentials(),
                             &port);
  }
  parts.server = builder.BuildAndStart();
  if (parts.server == nullptr) {
    return Unavailable(
        "cannot listen on {}: the port is taken, or the address is not this "
        "machine's",
        options.listen);
  }
  parts.server->GetHealthCheckService()->SetServingStatus(
      "clharvest.v1.Clharvest", true);
  server->address_ = fmt::format("{}:{}", host, port);
  return server;
}

std::shared_ptr<grpc::Channel> Server::InProcessChannel(
    const grpc::ChannelArguments& arguments) {
  return parts_->server->InProcessChannel(arguments);
}

}  // namespace clharvest
