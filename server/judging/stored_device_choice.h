#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "db/results/stored_devices.h"
#include "server/resources.h"

namespace clharvest {

// Resolves selectors among the devices that have results, each to one device.
// An index is one of the list that jobs choose from.
StatusOr<std::vector<DeviceResults>> ChooseStoredDevices(
    Resources& resources, Store& store,
    const std::vector<std::string>& selectors, const std::stop_token& stop);

}  // namespace clharvest
