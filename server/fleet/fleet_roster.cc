#include "server/fleet/fleet_roster.h"

#include <fmt/chrono.h>

#include <algorithm>

#include "db/jobs/fleet_devices.h"
#include "server/fleet/fleet_version.h"

namespace clharvest {
namespace {

constexpr std::chrono::seconds kAbsentAfter(5);
// The stored time of contact only matters after a restart.
constexpr std::chrono::seconds kStoreEvery(60);
constexpr int kMostCapacity = 1024;

}  // namespace

bool FleetRoster::Contact::IsFresh() const {
  return Clock::now() - heard < kAbsentAfter;
}

bool FleetRoster::Contact::Offers(const SelectedDevice& selected) const {
  return device.name() == selected.device.name() &&
         device.runtime_digest() == selected.device.runtime_digest() &&
         (!selected.on_this_host ||
          device.hostname() == selected.device.hostname());
}

Status FleetRoster::Note(const worker::Presence& presence) {
  for (v1::Device device : presence.devices()) {
    if (device.name().empty() || device.hostname().empty()) continue;
    device.set_last_contact(
        fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr))));
    device.clear_absent();
    if (const Status fits = CheckFleetVersion(presence.clharvest_version());
        !fits.ok())
      device.set_problem(MessageOf(fits));
    std::unique_lock lock(mutex_);
    Contact& contact = contacts_[{device.name(), device.hostname()}];
    const bool stores =
        contact.capacity == 0 || !contact.IsFresh() ||
        contact.device.runtime_digest() != device.runtime_digest() ||
        Clock::now() - contact.stored > kStoreEvery;
    contact = {device, std::clamp(presence.capacity(), 1, kMostCapacity),
               Clock::now(), stores ? Clock::now() : contact.stored,
               presence.has_checker()};
    lock.unlock();
    if (!stores) continue;
    RETURN_IF_ERROR(store_.Write([&](Connection& connection) {
      StoreFleetDevice(connection, device);
      return OkStatus();
    }));
  }
  return OkStatus();
}

StatusOr<std::vector<v1::Device>> FleetRoster::Devices() {
  std::vector<v1::Device> devices;
  RETURN_IF_ERROR(store_.Read([&](Connection& connection) {
    devices = LoadFleetDevices(connection);
    return OkStatus();
  }));
  const std::scoped_lock lock(mutex_);
  for (v1::Device& device : devices) {
    const auto contact = contacts_.find({device.name(), device.hostname()});
    device.set_absent(contact == contacts_.end() || !contact->second.IsFresh());
    if (contact == contacts_.end()) continue;
    device.set_last_contact(contact->second.device.last_contact());
    device.set_problem(contact->second.device.problem());
  }
  return devices;
}

int64_t FleetRoster::Capacity(const SelectedDevice& selected,
                              bool only_healthy) {
  const std::scoped_lock lock(mutex_);
  int64_t capacity = 0;
  for (const auto& [key, contact] : contacts_) {
    if (contact.Offers(selected) && contact.IsFresh() &&
        (!only_healthy || contact.device.problem().empty()))
      capacity += contact.capacity;
  }
  return capacity;
}

bool FleetRoster::MayLackChecker(const SelectedDevice& selected) {
  const std::scoped_lock lock(mutex_);
  bool is_known = false;
  for (const auto& [key, contact] : contacts_) {
    if (!contact.Offers(selected)) continue;
    if (!contact.has_checker) return true;
    is_known = true;
  }
  return !is_known;
}

std::optional<SelectedDevice> FleetRoster::DeviceBesideChecker() {
  const std::scoped_lock lock(mutex_);
  std::vector<const v1::Device*> devices;
  for (const auto& [key, contact] : contacts_) {
    if (contact.has_checker && contact.IsFresh() &&
        contact.device.problem().empty())
      devices.push_back(&contact.device);
  }
  if (devices.empty()) return std::nullopt;
  return SelectedDevice{*devices[turn_++ % devices.size()], true};
}

}  // namespace clharvest
