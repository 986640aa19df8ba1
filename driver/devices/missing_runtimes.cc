#include "driver/devices/missing_runtimes.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "driver/devices/runtime_profile.h"

namespace clharvest {
namespace {

// The first of a PCI class code's three bytes.
constexpr int64_t kDisplayController = 0x03;
constexpr int64_t kAccelerator = 0x12;

int64_t HexIn(const std::filesystem::path& file) {
  int64_t number = 0;
  std::ifstream(file) >> std::hex >> number;
  return number;
}

}  // namespace

std::vector<std::string> AdviseOnMissingRuntimes(
    const std::filesystem::path& pci_folder,
    const std::vector<v1::Device>& devices) {
  std::map<int64_t, std::string> address_by_vendor;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(pci_folder, error);
       !error && entry != std::filesystem::directory_iterator();
       entry.increment(error)) {
    const int64_t kind = HexIn(entry->path() / "class") >> 16;
    if (kind == kDisplayController || kind == kAccelerator)
      address_by_vendor[HexIn(entry->path() / "vendor")] =
          entry->path().filename();
  }
  std::vector<std::string> advice;
  for (const RuntimeProfile& profile : RuntimeProfiles()) {
    const auto is_served = [&](const v1::Device& device) {
      return device.type() != "CPU" && device.vendor_id() == profile.pci_vendor;
    };
    if (profile.pci_vendor != 0 &&
        address_by_vendor.contains(profile.pci_vendor) &&
        std::ranges::none_of(devices, is_served)) {
      advice.push_back(fmt::format("no runtime serves the GPU at {}; {}",
                                   address_by_vendor.at(profile.pci_vendor),
                                   profile.how_to_install));
    }
  }
  return advice;
}

}  // namespace clharvest
