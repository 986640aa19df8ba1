// A fleet machine's side of the fleet, which is what `clharvest worker` runs.
// The server's side is fleet.h.
#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "server/server.h"

namespace clharvest {

struct MemberOptions {
  BrokerOptions broker;
  // Selectors for the devices to offer. An empty list means every device but
  // the simulator.
  std::vector<std::string> devices;
  // If this is not empty, it replaces the machine's own name.
  std::string hostname;
  int workers = 1;
  Limits limits;
  // Receives messages for the operator. One thread at a time calls it.
  std::function<void(const std::string&)> log;
};

// Takes tasks until `stop` is requested, and outlasts any absence of the broker
// or the server. For each task it extends the lease, publishes the results, and
// only then acknowledges the task. After a stop, tasks that do not finish
// within the limit drain-seconds are given back.
Status RunFleetMember(const MemberOptions& options,
                      const std::stop_token& stop);

}  // namespace clharvest
