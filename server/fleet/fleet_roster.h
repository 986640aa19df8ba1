#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <vector>

#include "clharvest/worker/fleet.pb.h"
#include "db/store.h"
#include "driver/devices/device_selection.h"

namespace clharvest {

// Which devices a fleet has, and which of them are there just now. Thread-safe.
class FleetRoster {
 public:
  explicit FleetRoster(Store& store) : store_(store) {}

  Status Note(const worker::Presence& presence);

  // All that it has had, with their last contact.
  StatusOr<std::vector<v1::Device>> Devices();

  // How many tasks the machines that are there and have it can work on at once.
  int64_t Capacity(const SelectedDevice& selected, bool only_healthy = false);

 private:
  using Clock = std::chrono::steady_clock;

  struct Contact {
    v1::Device device;
    int64_t capacity = 0;
    Clock::time_point heard;
    Clock::time_point stored;

    bool IsFresh() const;
  };

  Store& store_;
  std::mutex mutex_;
  // By name and host.
  std::map<std::pair<std::string, std::string>, Contact> contacts_;
};

}  // namespace clharvest
