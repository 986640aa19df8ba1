#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "base/limits.h"
#include "base/status.h"
#include "clharvest/v1/result.pb.h"
#include "driver/devices/device_selection.h"

namespace clharvest {

// How a worker finds one card.
struct DeviceAddress {
  std::string library;
  // The card's index among the devices of that library, over all its platforms.
  int position = 0;
  // Device.instance.
  std::string instance;
  // Its name in the timing lock. Empty if it is the machine's own cores. Cards
  // without a PCI address share one, since other processes may number them
  // otherwise.
  std::string lock;
};

// A device, with the identical cards that may do its work.
struct Target {
  v1::Device device;
  std::vector<DeviceAddress> cards;
};

// The cards of this machine. Both lists are in the order of Device.index.
struct DeviceCatalog {
  std::vector<v1::Device> devices;
  std::vector<DeviceAddress> addresses;
  // One for each runtime that failed, crashed or hung.
  std::vector<std::string> warnings;
  // See ListDevicesResponse.advice.
  std::vector<std::string> advice;

  // `selected` must have been chosen from `devices`.
  Target TargetOf(const SelectedDevice& selected) const;
};

// Asks each runtime for its devices, in a worker and under a deadline.
StatusOr<DeviceCatalog> DiscoverDevices(const Limits& limits,
                                        const std::stop_token& stop);

}  // namespace clharvest
