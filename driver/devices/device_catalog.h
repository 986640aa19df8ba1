#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "base/limits.h"
#include "base/status.h"
#include "clharvest/v1/result.pb.h"

namespace clharvest {

// How a worker finds a device.
struct DeviceAddress {
  std::string library;
  // The device's index among those of that library, over all its platforms.
  int position = 0;
};

// A device, with the address at which a worker finds it.
struct Target {
  v1::Device device;
  DeviceAddress address;
};

// The devices of this machine. Both lists are in the order of Device.index.
struct DeviceCatalog {
  std::vector<v1::Device> devices;
  std::vector<DeviceAddress> addresses;
  // One for each runtime that failed, crashed or hung.
  std::vector<std::string> warnings;
  // See ListDevicesResponse.advice.
  std::vector<std::string> advice;

  // `device` must be one of `devices`.
  Target TargetOf(const v1::Device& device) const {
    return {device, addresses.at(static_cast<size_t>(device.index()))};
  }
};

// Asks each runtime for its devices, in a worker and under a deadline.
StatusOr<DeviceCatalog> DiscoverDevices(const Limits& limits,
                                        const std::stop_token& stop);

}  // namespace clharvest
