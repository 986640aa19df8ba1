#include "driver/devices/device_catalog.h"

#include <sys/utsname.h>

#include "base/io/text_encoding.h"
#include "clharvest/worker/driver.pb.h"
#include "driver/devices/missing_runtimes.h"
#include "driver/devices/runtime.h"
#include "driver/devices/runtime_profile.h"
#include "driver/devices/runtime_search.h"
#include "driver/devices/runtime_variables.h"

namespace clharvest {

StatusOr<DeviceCatalog> DiscoverDevices(const Limits& limits,
                                        const std::stop_token& stop) {
  utsname machine{};
  uname(&machine);
  DeviceCatalog catalog;
  for (const auto& [library, is_registered] : FindRuntimes()) {
    ASSIGN_OR_RETURN(const auto process, StartRuntimeWorker(library, limits));
    worker::DriverRequest request;
    request.set_list_devices(true);
    worker::DriverReply reply;
    ASSIGN_OR_RETURN(
        const Fate fate,
        process->Call(request, reply, Seconds(limits.device_seconds), stop));
    const std::string problem =
        fate.detail + reply.opencl_error() + reply.failure();
    if (!problem.empty()) {
      (is_registered ? catalog.warnings : catalog.advice)
          .push_back(ToValidUtf8(
              fmt::format("{} lists no devices: {}", library, problem)));
      continue;
    }
    const std::string& remedy = ProfileOfLibrary(library).how_to_enable;
    if (reply.devices().empty() && !remedy.empty()) {
      catalog.advice.push_back(
          ToValidUtf8(fmt::format("{} has no device; {}", library, remedy)));
    }
    for (int position = 0; position < reply.devices_size(); ++position) {
      v1::Device& device =
          catalog.devices.emplace_back(reply.devices(position));
      device.set_index(static_cast<int>(catalog.addresses.size()));
      device.set_hostname(ToValidUtf8(machine.nodename));
      RecordRuntimeVariables(RuntimeVariables(limits.allowed), device);
      catalog.addresses.push_back({library, position});
    }
  }
  for (std::string& line :
       AdviseOnMissingRuntimes("/sys/bus/pci/devices", catalog.devices))
    catalog.advice.push_back(std::move(line));
  return catalog;
}

}  // namespace clharvest
