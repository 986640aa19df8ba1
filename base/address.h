#pragma once

#include <arpa/inet.h>

#include <string>

namespace clharvest {

// Returns whether HOST:PORT names a loopback address. It goes by the spelling
// alone, and resolves no name.
inline bool IsLoopback(const std::string& address) {
  const std::string host = address.substr(0, address.rfind(':'));
  in_addr number{};
  return host == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &number) == 1 &&
          ntohl(number.s_addr) >> 24 == 127);
}

}  // namespace clharvest
