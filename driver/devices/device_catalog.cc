#include "driver/devices/device_catalog.h"

#include <sys/utsname.h>

#include "base/io/text_encoding.h"
#include "base/threads/parallel_for.h"
#include "clharvest/worker/driver.pb.h"
#include "driver/devices/missing_runtimes.h"
#include "driver/devices/runtime.h"
#include "driver/devices/runtime_profile.h"
#include "driver/devices/runtime_search.h"
#include "driver/devices/runtime_variables.h"

namespace clharvest {
namespace {

// Adds the card, and gives it an instance that no identical card has.
void AddCard(v1::Device device, const std::string& library, int position,
             DeviceCatalog& catalog) {
  const std::string pci_address = device.instance();
  int twins = 0;
  int at_this_address = 0;
  for (const v1::Device& other : catalog.devices) {
    if (other.name() != device.name()) continue;
    ++twins;
    if (other.instance().starts_with(pci_address)) ++at_this_address;
  }
  if (pci_address.empty()) {
    device.set_instance(std::to_string(twins));
  } else if (at_this_address > 0) {
    // The parts of a partitioned card share its address.
    device.set_instance(fmt::format("{}/{}", pci_address, at_this_address));
  }
  device.set_index(static_cast<int>(catalog.devices.size()));
  const bool is_cores = device.type() == "CPU" || device.type() == "Emulator";
  catalog.addresses.push_back({library, position, device.instance(),
                               is_cores              ? ""
                               : pci_address.empty() ? device.name()
                                                     : pci_address});
  catalog.devices.push_back(std::move(device));
}

}  // namespace

Target DeviceCatalog::TargetOf(const SelectedDevice& selected) const {
  Target target{selected.device};
  for (const int index : selected.indices)
    target.cards.push_back(addresses.at(static_cast<size_t>(index)));
  return target;
}

StatusOr<DeviceCatalog> DiscoverDevices(const Limits& limits,
                                        const std::stop_token& stop) {
  utsname machine{};
  uname(&machine);
  DeviceCatalog catalog;
  const auto runtimes = FindRuntimes();
  std::vector<Fate> fates(runtimes.size());
  std::vector<worker::DriverReply> replies(runtimes.size());
  const auto ask = [&](size_t i) -> Status {
    ASSIGN_OR_RETURN(const auto process,
                     StartRuntimeWorker(runtimes[i].library, limits));
    worker::DriverRequest request;
    request.set_list_devices(true);
    ASSIGN_OR_RETURN(fates[i],
                     process->Call(request, replies[i],
                                   Seconds(limits.device_seconds), stop));
    return OkStatus();
  };
  RETURN_IF_ERROR(
      ParallelFor(runtimes.size(), static_cast<int>(runtimes.size()), ask));
  for (size_t i = 0; i < runtimes.size(); ++i) {
    const auto& [library, is_registered] = runtimes[i];
    const Fate& fate = fates[i];
    const worker::DriverReply& reply = replies[i];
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
      v1::Device device = reply.devices(position);
      device.set_hostname(ToValidUtf8(machine.nodename));
      RecordRuntimeVariables(RuntimeVariables(limits.allowed), device);
      AddCard(std::move(device), library, position, catalog);
    }
  }
  for (std::string& line :
       AdviseOnMissingRuntimes("/sys/bus/pci/devices", catalog.devices))
    catalog.advice.push_back(std::move(line));
  return catalog;
}

}  // namespace clharvest
