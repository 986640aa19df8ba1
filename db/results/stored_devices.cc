#include "db/results/stored_devices.h"

#include "base/strings.h"
#include "model/device_name.h"

namespace clharvest {

std::vector<v1::Device> StoredDevices(Connection& connection) {
  std::vector<v1::Device> devices;
  Rows rows = connection.Select(
      "SELECT DISTINCT opencl_env, hostname FROM attempts WHERE opencl_env NOT "
      "NULL UNION SELECT opencl_env, hostname FROM tunings WHERE standing = "
      "'WINNER' ORDER BY 1, 2");
  while (rows.Next()) {
    v1::Device& device = devices.emplace_back();
    device.set_name(rows.Text(0));
    device.set_hostname(rows.Text(1));
    device.set_type(DeviceTypeIn(device.name()));
    if (!device.type().empty())
      device.set_platform_name(
          ReplaceAll(Split(device.name(), '|').at(1), "_", " "));
  }
  return devices;
}

}  // namespace clharvest
