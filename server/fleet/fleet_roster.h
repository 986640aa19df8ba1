#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "clharvest/worker/fleet.pb.h"
#include "db/store.h"
#include "driver/devices/device_selection.h"

namespace clharvest {

// Tracks which devices a fleet has, and which of them are present. Thread-safe.
// The Store must outlive it.
class FleetRoster {
 public:
  explicit FleetRoster(Store& store) : store_(store) {}

  // Records a machine's periodic announcement of its devices.
  Status Note(const worker::Presence& presence);

  // Returns every device that the fleet has had, with the time of its last
  // contact.
  StatusOr<std::vector<v1::Device>> Devices();

  // Returns how many tasks the present machines that have this device can work
  // on at once.
  int64_t Capacity(const SelectedDevice& selected, bool only_healthy = false);

  // Returns true if a machine that has the device lacks the checker. It is also
  // true if no machine with the device has been heard from, as after a restart.
  bool MayLackChecker(const SelectedDevice& selected);

  // Returns a device on one of the machines that are there and have the
  // checker. Successive calls take these in turn.
  std::optional<SelectedDevice> DeviceBesideChecker();

 private:
  using Clock = std::chrono::steady_clock;

  struct Contact {
    v1::Device device;
    int64_t capacity = 0;
    Clock::time_point heard;
    Clock::time_point stored;
    bool has_checker = false;

    bool IsFresh() const;
    bool Offers(const SelectedDevice& selected) const;
  };

  Store& store_;
  std::mutex mutex_;
  // By name and host.
  std::map<std::pair<std::string, std::string>, Contact> contacts_;
  size_t turn_ = 0;
};

}  // namespace clharvest
