#include "server/rpc/local_peer.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <optional>
#include <sstream>

#include "base/strings.h"

namespace clharvest {
namespace {

// The kernel's list can miss a socket while others come and go.
constexpr int kMostReadings = 3;

// An address and port as /proc/net/tcp and tcp6 print them. Empty if `host` is
// not of that family.
std::string AsListed(int family, const std::string& host, int64_t port) {
  std::array<uint32_t, 4> words{};
  if (inet_pton(family, host.c_str(), words.data()) != 1) return "";
  return fmt::format(
      "{:08X}:{:04X}",
      fmt::join(words.begin(), words.begin() + (family == AF_INET ? 1 : 4), ""),
      port);
}

// The columns are described in proc(5).
std::optional<uid_t> OwnerIn(const char* table, const std::string& client,
                             int server_port) {
  std::ifstream file(table);
  for (std::string line; !client.empty() && std::getline(file, line);) {
    if (line.find(client) == std::string::npos) continue;
    std::string local, remote, skipped;
    uid_t owner = 0;
    uint64_t inode = 0;
    std::istringstream(line) >> skipped >> local >> remote >> skipped >>
        skipped >> skipped >> skipped >> owner >> skipped >> inode;
    // A socket that has been closed has no inode, and is listed as root's.
    if (local == client && inode != 0 &&
        remote.ends_with(fmt::format(":{:04X}", server_port)))
      return owner;
  }
  return std::nullopt;
}

}  // namespace

bool IsOwnUser(const std::string& peer, int server_port) {
  const size_t host_start = peer.find(':') + 1;
  const size_t colon = peer.rfind(':');
  std::string host = peer.substr(host_start, colon - host_start);
  for (const char* bracket : {"[", "]", "%5B", "%5D"})
    host = ReplaceAll(host, bracket, "");
  const int64_t port = ParseInteger(peer.substr(colon + 1)).value_or(0);
  for (int reading = 0; reading < kMostReadings; ++reading) {
    // gRPC's own clients reach IPv4 addresses through IPv6 sockets.
    std::optional<uid_t> owner = OwnerIn(
        "/proc/net/tcp6",
        AsListed(AF_INET6, peer.starts_with("ipv4") ? "::ffff:" + host : host,
                 port),
        server_port);
    if (!owner)
      owner =
          OwnerIn("/proc/net/tcp", AsListed(AF_INET, host, port), server_port);
    if (owner) return *owner == geteuid();
  }
  return false;
}

}  // namespace clharvest
