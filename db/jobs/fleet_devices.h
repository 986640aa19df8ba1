// The devices that a fleet has had.
#pragma once

#include <vector>

#include "clharvest/v1/result.pb.h"
#include "db/connection.h"

namespace clharvest {

// In place of any of the same name and host.
void StoreFleetDevice(Connection& connection, const v1::Device& device);

// In the order in which they first appeared, which their indices give.
std::vector<v1::Device> LoadFleetDevices(Connection& connection);

}  // namespace clharvest
