// Identifies the user at the other end of a TCP connection within this machine.
#pragma once

#include <string>

namespace clharvest {

// Returns whether a process of our own user holds the socket from which `peer`
// is connected to `server_port`. `peer` is as gRPC gives it, such as
// "ipv4:127.0.0.1:40000". It is false whenever that cannot be shown.
bool IsOwnUser(const std::string& peer, int server_port);

}  // namespace clharvest
