#include "model/device_name.h"

#include <vector>

#include "base/strings.h"

namespace clharvest {
namespace {

std::string NamePart(std::string_view reported) {
  const std::string plain = ReplaceAll(
      ReplaceAll(Trim(reported), "Intel(R)", "Intel"), "Xeon(R)", "Xeon");
  std::string_view rest = plain;
  for (const std::string_view suffix : {" CUDA", " OpenCL"}) {
    if (rest.ends_with(suffix)) rest.remove_suffix(suffix.size());
  }
  std::string part;
  for (const char c : rest) {
    if (c != ' ' && c != '_') {
      part += c;
    } else if (!part.ends_with('_')) {
      part += '_';
    }
  }
  return part;
}

}  // namespace

std::string DeviceName(const v1::Device& device) {
  // AMD's runtime names the chip, which boards of other speeds share.
  const bool adds_board = !device.board_name().empty() &&
                          device.board_name() != device.device_name();
  return Join(
      {device.type(), NamePart(device.platform_name()),
       NamePart(
           device.device_name() +
           (adds_board ? " " + ReplaceAll(device.board_name(), "|", " ") : "")),
       NamePart(device.driver_version()), device.opencl_version()},
      "|");
}

std::string DeviceTypeName(uint64_t type) {
  // The lowest bit says that it is the default device.
  constexpr uint64_t kAllTypes = 15;
  if ((type & kAllTypes) == kAllTypes) return "Emulator";
  switch (type >> 1) {
    case 1:
      return "CPU";
    case 2:
      return "GPU";
    case 4:
      return "Accelerator";
    default:
      return "Unknown";
  }
}

std::string VersionNumberIn(std::string_view platform_version) {
  const std::vector<std::string_view> words = Split(platform_version, ' ');
  return std::string(words[words.size() > 1 ? 1 : 0]);
}

std::string ShortDeviceName(std::string_view name) {
  const std::vector<std::string_view> parts = Split(name, '|');
  return NamePart(parts.size() == 5 ? parts[2] : name);
}

std::string DeviceTypeIn(std::string_view name) {
  const std::vector<std::string_view> parts = Split(name, '|');
  return parts.size() == 5 ? std::string(parts[0]) : "";
}

}  // namespace clharvest
