// One machine's side of a fleet.
#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "server/server.h"

namespace clharvest {

struct MemberOptions {
  BrokerOptions broker;
  // Selectors. None means every device but the simulator.
  std::vector<std::string> devices;
  // In place of the machine's own, if not empty.
  std::string hostname;
  int workers = 1;
  Limits limits;
  // Told what a person should know. Called by one thread at a time.
  std::function<void(const std::string&)> log;
};

// Takes tasks until `stop` is requested, through any absence of the broker or
// the server. For each it extends the lease, publishes the results, and only
// then acknowledges it. At the end, what does not finish within the limit
// drain-seconds is given back.
Status RunFleetMember(const MemberOptions& options,
                      const std::stop_token& stop);

}  // namespace clharvest
