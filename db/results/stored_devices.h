// The devices that stored results name, whether or not they are present.
#pragma once

#include <string>
#include <vector>

#include "clharvest/v1/result.pb.h"
#include "db/connection.h"

namespace clharvest {

// Returns one device for each name, after aliases, and host. Only the name,
// hostname, type and platform's name are set, as far as they are known.
std::vector<v1::Device> StoredDevices(Connection& connection);

// Selects the results of one device.
struct DeviceResults {
  std::string name;
  std::string hostname;  // Empty for every host.

  bool operator==(const DeviceResults&) const = default;
};

}  // namespace clharvest
