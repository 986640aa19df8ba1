#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "db/results/stored_devices.h"
#include "server/resources.h"

namespace clharvest {

// Resolves each selector to one of the devices that have results. A selector
// that is an index refers to the list of devices that jobs run on.
StatusOr<std::vector<DeviceResults>> ChooseStoredDevices(
    Resources& resources, Store& store,
    const std::vector<std::string>& selectors, const std::stop_token& stop);

}  // namespace clharvest
