// What the database keeps about a fleet: the devices that it has had, and the
// answers that were refused.
#pragma once

#include <vector>

#include "clharvest/v1/result.pb.h"
#include "db/connection.h"

namespace clharvest {

// Stores the device, replacing any of the same name and host.
void StoreFleetDevice(Connection& connection, const v1::Device& device);

// Returns the devices in the order in which they first appeared, with indices
// to match.
std::vector<v1::Device> LoadFleetDevices(Connection& connection);

// Keeps a message of the fleet that could not be stored as rows.
void StoreRefusedAnswer(Connection& connection, const std::string& job_uid,
                        const std::string& hostname, const std::string& reason,
                        std::string_view content);

}  // namespace clharvest
