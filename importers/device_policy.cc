#include "importers/device_policy.h"

#include "base/strings.h"
#include "model/device_name.h"

namespace clharvest {
namespace {

// An unknown type matches any.
bool TypesDiffer(const std::string& first, const std::string& second) {
  const auto known = [](const std::string& type) {
    return !type.empty() && Uppercase(type) != "UNKNOWN";
  };
  return known(first) && known(second) && Uppercase(first) != Uppercase(second);
}

bool NamesMatch(const std::string& first, const std::string& second) {
  if (!DeviceTypeIn(first).empty() && !DeviceTypeIn(second).empty()) {
    return first == second;
  }
  return Lowercase(ShortDeviceName(first)) ==
         Lowercase(ShortDeviceName(second));
}

}  // namespace

Status DevicePolicy::Check(const LoggedDevice& device) const {
  const std::string type =
      device.type.empty() ? DeviceTypeIn(device.name) : device.type;
  if (TypesDiffer(type, options_.expect_device_type())) {
    return FailedPrecondition(
        "expected a device of type {}, but it is from a {} ({})",
        options_.expect_device_type(), type, device.name);
  }
  const std::string& expected = options_.expect_device_name();
  if (!expected.empty() && !device.name.empty() &&
      !NamesMatch(expected, device.name)) {
    return FailedPrecondition("expected the device '{}', but it is from '{}'",
                              expected, device.name);
  }
  return OkStatus();
}

void DevicePolicy::NoteFolder(const std::string& name,
                              const std::string& folder) {
  const std::string& first = folders_.try_emplace(name, folder).first->second;
  if (first == folder) return;
  warnings_.insert(fmt::format(
      "the folders '{}' and '{}' both hold logs of '{}', which are pooled; to "
      "keep "
      "them apart, import each with its own --opencl-env or --hostname",
      first, folder, name));
}

StatusOr<std::string> DevicePolicy::NameFor(const LoggedDevice& device) {
  RETURN_IF_ERROR(Check(device));
  const std::string& given = options_.opencl_env();
  if (device.name.empty()) return given;
  if (given.empty() || !DeviceTypeIn(device.name).empty()) return device.name;
  const bool matches = NamesMatch(given, device.name);
  if (!matches && TypesDiffer(device.type, DeviceTypeIn(given)))
    return device.name;
  if (!replaced_) replaced_ = device.name;
  if (*replaced_ == device.name) {
    if (!matches && !DeviceTypeIn(given).empty()) {
      warnings_.insert(
          fmt::format("logs of '{}' are stored as '{}', as --opencl-env asks",
                      device.name, given));
    }
    return given;
  }
  if (NamesMatch(given, *replaced_)) return device.name;
  return Status(
      absl::StatusCode::kAborted,
      fmt::format(
          "--opencl-env names one device, but the logs are from both '{}' "
          "and '{}'; pick one with --expect-device-name, or leave it out "
          "and use `clharvest alias`",
          *replaced_, device.name));
}

}  // namespace clharvest
