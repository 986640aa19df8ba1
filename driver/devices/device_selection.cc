#include "driver/devices/device_selection.h"

#include <algorithm>
#include <set>

#include "base/strings.h"
#include "driver/devices/runtime_profile.h"

namespace clharvest {
namespace {

using Devices = std::vector<v1::Device>;

template <typename Predicate>
Devices Where(Devices devices, Predicate keep) {
  std::erase_if(devices,
                [&](const v1::Device& device) { return !keep(device); });
  return devices;
}

std::string Listing(const Devices& devices) {
  std::string listing;
  for (const v1::Device& device : devices) {
    listing += fmt::format("\n  {}: {}", device.index(), device.name());
  }
  return listing;
}

StatusOr<Devices> Match(const Devices& devices, const std::string& selector) {
  const std::string word = Lowercase(selector);
  if (const std::optional<int64_t> index = ParseInteger(word)) {
    // A number beyond every index can still be part of a name, as in "1080".
    if (word.size() <= 2) {
      return Where(devices, [&](const auto& d) { return d.index() == *index; });
    }
  }
  if (word == "cpu" || word == "gpu") {
    return Where(devices,
                 [&](const auto& d) { return Lowercase(d.type()) == word; });
  }
  if (!word.empty() && std::ranges::count(RuntimeProfiles(), word,
                                          &RuntimeProfile::selector) > 0)
    return Where(devices,
                 [&](const auto& d) { return ProfileOf(d).selector == word; });
  Devices matches =
      Where(devices, [&](const auto& d) { return d.name() == selector; });
  if (!matches.empty() || word.empty()) return matches;
  const std::string part = ReplaceAll(word, " ", "_");
  matches = Where(devices, [&](const auto& d) {
    return Lowercase(d.name()).find(part) != std::string::npos;
  });
  std::set<std::string> names;
  for (const v1::Device& device : matches) names.insert(device.name());
  if (names.size() > 1) {
    return InvalidArgument("'{}' is part of more than one device's name:{}",
                           selector, Listing(matches));
  }
  return matches;
}

Status Select(const Devices& matches, bool on_this_host,
              std::vector<SelectedDevice>& selected) {
  for (const v1::Device& device : matches) {
    const auto twin = std::ranges::find_if(selected, [&](const auto& other) {
      return other.device.name() == device.name() &&
             other.device.runtime_digest() == device.runtime_digest();
    });
    if (twin == selected.end()) {
      selected.push_back({device, on_this_host, {device.index()}});
      continue;
    }
    twin->indices.insert(device.index());
    if (on_this_host) {
      if (twin->on_this_host && twin->device.hostname() != device.hostname()) {
        return InvalidArgument(
            "{} is asked of both {} and {}; give each host a command of its "
            "own",
            device.name(), twin->device.hostname(), device.hostname());
      }
      twin->device = device;
      twin->on_this_host = true;
    }
  }
  return OkStatus();
}

}  // namespace

StatusOr<std::vector<SelectedDevice>> SelectDevices(
    const Devices& devices, const std::vector<std::string>& selectors) {
  std::vector<SelectedDevice> selected;
  if (selectors.empty()) {
    RETURN_IF_ERROR(Select(
        Where(devices, [](const auto& d) { return d.type() != "Emulator"; }),
        false, selected));
  }
  if (devices.empty() || (selectors.empty() && selected.empty())) {
    return FailedPrecondition(
        "no OpenCL device was found; install your vendor's runtime, or "
        "pocl-opencl-icd for the CPU{}",
        devices.empty() ? "" : ", or ask for the device 'oclgrind'");
  }
  for (const std::string& selector : selectors) {
    // Names such as "Intel_Xeon_CPU_@_2.60GHz" hold an @ of their own.
    ASSIGN_OR_RETURN(Devices matches, Match(devices, selector));
    const size_t at = selector.rfind('@');
    const bool names_host = matches.empty() && at != std::string::npos;
    if (names_host) {
      const Devices on_host = Where(devices, [&](const auto& d) {
        return d.hostname() == selector.substr(at + 1);
      });
      ASSIGN_OR_RETURN(matches, Match(on_host, selector.substr(0, at)));
    }
    if (matches.empty()) {
      return NotFound("no device matches '{}'; {} has:{}", selector,
                      devices.front().hostname(), Listing(devices));
    }
    RETURN_IF_ERROR(Select(matches, names_host, selected));
  }
  return selected;
}

}  // namespace clharvest
