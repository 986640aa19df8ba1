#include "server/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <algorithm>
#include <climits>

#include "base/address.h"
#include "base/process/sandbox.h"
#include "base/strings.h"
#include "grpc/health/v1/health.pb.h"
#include "server/jobs/stored_jobs.h"
#include "server/rpc/rpc_handlers.h"
#include "server/rpc/rpc_log.h"

namespace clharvest {
namespace {

// For a command's own calls to end at shutdown.
constexpr std::chrono::milliseconds kShutdownGrace(200);
// A client that has vanished is found out within twice this.
constexpr int kKeepaliveMilliseconds = 30'000;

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
  if (options.certificate.empty() != options.private_key.empty())
    return InvalidArgument("give both --tls-cert and --tls-key");
  if (IsLoopback(options.listen)) return host;
  if (!options.insecure &&
      (options.certificate.empty() || options.tokens.empty())) {
    return InvalidArgument(
        "{} is not a loopback address, and whoever can call can run code on "
        "this machine; give --tls-cert, --tls-key and --tokens, or else "
        "--insecure",
        host);
  }
  const std::vector<std::string> missing = MissingMechanisms();
  if (!missing.empty() && !options.weak_confinement) {
    return FailedPrecondition(
        "this kernel lacks {}, so kernels from other machines cannot be "
        "confined; --weak-confinement serves {} all the same",
        Join(missing, " and "), host);
  }
  return host;
}

std::shared_ptr<grpc::ServerCredentials> CredentialsOf(
    const ServerOptions& options) {
  if (options.certificate.empty()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back({options.private_key, options.certificate});
  return grpc::SslServerCredentials(tls);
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
  Resources& resources = parts_->resources;
  resources.BeginShutdown();
  if (parts_->server == nullptr) return;
  const auto deadline =
      std::chrono::system_clock::now() + kShutdownGrace +
      std::chrono::seconds(
          resources.is_server()
              ? std::min<int64_t>(resources.limits().drain_seconds, INT32_MAX)
              : 0);
  parts_->server->Shutdown(deadline);
  resources.background().WaitUntil(deadline);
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
  int& port = parts.resources.port();
  if (!options.listen.empty()) {
    ASSIGN_OR_RETURN(host, CheckAddress(options));
    ASSIGN_OR_RETURN(Store * store, parts.resources.OpenStore(true));
    if (!options.broker.url.empty())
      RETURN_IF_ERROR(parts.resources.JoinFleet(*store));
    RETURN_IF_ERROR(ResumeJobs(parts.resources, *store));
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS,
                               kKeepaliveMilliseconds);
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS,
                               kKeepaliveMilliseconds);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
    // By default a client that pings more often than every five minutes is
    // dropped.
    builder.AddChannelArgument(
        GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
        kClientKeepaliveMilliseconds / 3);
    // Otherwise a second server on the port would silently share its calls.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.AddListeningPort(options.listen, CredentialsOf(options), &port);
  }
  parts.server = builder.BuildAndStart();
  if (parts.server == nullptr) {
    return Unavailable(
        "cannot listen on {}: the port is taken, or the address is not this "
        "machine's{}",
        options.listen,
        options.certificate.empty()
            ? ""
            : ", or the certificate and key are no pair in PEM form");
  }
  parts.server->GetHealthCheckService()->SetServingStatus(
      "clharvest.v1.Clharvest", true);
  server->address_ = fmt::format("{}:{}", host, port);
  return server;
}

Status Server::CheckDatabase() {
  ASSIGN_OR_RETURN(const Store* store, parts_->resources.OpenStore(false));
  return store->CheckStillThere();
}

std::shared_ptr<grpc::Channel> Server::InProcessChannel(
    const grpc::ChannelArguments& arguments) {
  return parts_->server->InProcessChannel(arguments);
}

}  // namespace clharvest
