#include "server/judging/stored_device_choice.h"

#include "base/strings.h"
#include "driver/devices/device_selection.h"

namespace clharvest {
namespace {

std::string NamesOf(const std::vector<v1::Device>& devices) {
  std::string listing;
  for (const v1::Device& device : devices) {
    listing += "\n  " + device.name() +
               (device.hostname().empty() ? "" : "@" + device.hostname());
  }
  return listing;
}

StatusOr<DeviceResults> ChooseOne(const std::vector<v1::Device>& stored,
                                  const std::string& selector) {
  const auto selected = SelectDevices(stored, {selector});
  if (selected.ok() && selected->size() == 1) {
    const auto& [device, on_this_host, indices] = selected->front();
    return DeviceResults{device.name(), on_this_host ? device.hostname() : ""};
  }
  if (selected.ok() || absl::IsInvalidArgument(selected.status())) {
    return InvalidArgument(
        "'{}' matches more than one device; those with results are:{}",
        selector, NamesOf(stored));
  }
  return NotFound("no device that has results matches '{}'{}{}", selector,
                  stored.empty() ? "" : "; those are:", NamesOf(stored));
}

}  // namespace

StatusOr<std::vector<DeviceResults>> ChooseStoredDevices(
    Resources& resources, Store& store,
    const std::vector<std::string>& selectors, const std::stop_token& stop) {
  std::vector<v1::Device> stored;
  RETURN_IF_ERROR(store.Read([&](Connection& connection) {
    if (!selectors.empty()) stored = StoredDevices(connection);
    return OkStatus();
  }));
  std::vector<DeviceResults> chosen;
  for (std::string selector : selectors) {
    if (selector.size() <= 2 && ParseInteger(selector)) {
      ASSIGN_OR_RETURN(const DeviceCatalog catalog, resources.JobDevices(stop));
      ASSIGN_OR_RETURN(const auto present,
                       SelectDevices(catalog.devices, {selector}));
      selector = present.front().device.name();
    }
    ASSIGN_OR_RETURN(const DeviceResults device, ChooseOne(stored, selector));
    for (const DeviceResults& other : chosen) {
      if (other.name == device.name &&
          (other.hostname.empty() || device.hostname.empty() ||
           other == device)) {
        return InvalidArgument("two selectors both stand for {}", device.name);
      }
    }
    chosen.push_back(device);
  }
  return chosen;
}

}  // namespace clharvest
