// The clharvest service, on a port or inside the calling process.
#pragma once

#include <memory>
#include <string>

#include "base/limits.h"
#include "base/status.h"
#include "base/threads/notice.h"
#include "server/rpc/access.h"

namespace grpc {
class Channel;
class ChannelArguments;
}  // namespace grpc

namespace clharvest {

// During a call, a client pings the server this often, and gives up if a ping
// has no answer for as long again. The Python client has the same number.
inline constexpr int kClientKeepaliveMilliseconds = 15'000;

// How to reach a fleet's NATS server.
struct BrokerOptions {
  std::string url;  // Empty if there is no fleet.
  std::string user;
  std::string password;
  std::string ca_file;  // If it is not empty, TLS is required.
};

struct ServerOptions {
  std::string database;
  // The most programs that are parsed, or prepared for running, at once.
  int workers = 1;
  Limits limits;
  Notice notice;
  // HOST:PORT, where port 0 picks a free one. If it is empty there is no port,
  // and the database is opened only once a call needs it.
  std::string listen;
  // These are PEM text. Give both or neither.
  std::string certificate;
  std::string private_key;
  Tokens tokens;
  // Allows an address other than loopback without TLS and tokens.
  bool insecure = false;
  // Allows such an address even if Linux cannot confine workers on this host.
  bool weak_confinement = false;
  // Prints each call to stderr.
  bool log_rpc = false;
  BrokerOptions broker;
};

// The running service. If it has a port, it resumes the jobs that the last
// server left. The destructor takes no more work, lets the work in flight go on
// for the limit drain-seconds, and cancels the rest.
class Server {
 public:
  static StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options);

  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  // Returns HOST:PORT, with the port that was bound.
  const std::string& address() const { return address_; }

  // Fails once the database's file is gone, after which no call can succeed.
  Status CheckDatabase();

  std::shared_ptr<grpc::Channel> InProcessChannel(
      const grpc::ChannelArguments& arguments);

 private:
  struct Parts;

  explicit Server(const ServerOptions& options);

  std::unique_ptr<Parts> parts_;
  std::string address_;
};

}  // namespace clharvest
