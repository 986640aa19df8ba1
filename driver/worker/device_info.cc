#include "driver/worker/device_info.h"

#include <CL/cl_ext.h>
#include <dlfcn.h>

#include <algorithm>
#include <fstream>
#include <limits>

#include "base/io/text_encoding.h"
#include "base/strings.h"
#include "driver/devices/runtime.h"
#include "model/device_name.h"

namespace clharvest {
namespace {

int64_t Amount(uint64_t reported) {
  return static_cast<int64_t>(
      std::min<uint64_t>(reported, std::numeric_limits<int64_t>::max()));
}

// A runtime that lacks an extension fails its queries.
template <typename Value>
bool Query(const cl::Device& device, cl_device_info name, Value& value) {
  return clGetDeviceInfo(device(), name, sizeof value, &value, nullptr) ==
         CL_SUCCESS;
}

std::string BoardName(const cl::Device& device) {
  std::array<char, 256> name{};
  return Query(device, CL_DEVICE_BOARD_NAME_AMD, name)
             ? RuntimeText({name.data(), name.size()})
             : "";
}

// NVIDIA's older drivers have only these queries, which no header names.
bool QueryNvidiaPci(const cl::Device& device, cl_device_pci_bus_info_khr& pci) {
  constexpr cl_device_info kBus = 0x4008;
  constexpr cl_device_info kSlot = 0x4009;
  constexpr cl_device_info kDomain = 0x400A;
  Query(device, kDomain, pci.pci_domain);
  return Query(device, kBus, pci.pci_bus) &&
         Query(device, kSlot, pci.pci_device);
}

// Empty if the runtime does not say.
std::string PciAddress(const cl::Device& device) {
  // The headers lack cl_device_topology_amd. Its last three bytes are the bus,
  // the device and the function.
  std::array<uint8_t, 24> amd{};
  cl_device_pci_bus_info_khr pci{};
  if (!Query(device, CL_DEVICE_PCI_BUS_INFO_KHR, pci) &&
      !QueryNvidiaPci(device, pci)) {
    if (!Query(device, CL_DEVICE_TOPOLOGY_AMD, amd)) return "";
    pci = {0, amd[21], amd[22], amd[23]};
  }
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", pci.pci_domain, pci.pci_bus,
                     pci.pci_device, pci.pci_function);
}

// The ICD loader passes over a library that does not load, without a word.
void ThrowIfUnloadable() {
  std::string library;
  std::getline(std::ifstream(kIcdFile), library);
  if (dlopen(library.c_str(), RTLD_LAZY) == nullptr)
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps one for each thread.
    throw std::runtime_error(std::string("it does not load: ") + dlerror());
}

}  // namespace

std::vector<cl::Device> AllDevices() {
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS) ThrowIfUnloadable();
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  std::vector<cl::Device> all;
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    all.insert(all.end(), devices.begin(), devices.end());
  }
  return all;
}

v1::Device Describe(const cl::Device& device) {
  const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
  v1::Device info;
  info.set_type(DeviceTypeName(device.getInfo<CL_DEVICE_TYPE>()));
  info.set_platform_name(RuntimeText(platform.getInfo<CL_PLATFORM_NAME>()));
  info.set_device_name(RuntimeText(device.getInfo<CL_DEVICE_NAME>()));
  info.set_driver_version(RuntimeText(device.getInfo<CL_DRIVER_VERSION>()));
  info.set_opencl_version(
      VersionNumberIn(RuntimeText(platform.getInfo<CL_PLATFORM_VERSION>())));
  info.set_board_name(BoardName(device));
  info.set_name(DeviceName(info));
  info.set_instance(PciAddress(device));

  info.set_vendor_id(device.getInfo<CL_DEVICE_VENDOR_ID>());
  info.set_compute_units(device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>());
  info.set_max_group_size(
      Amount(device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>()));
  for (const size_t extent : device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>()) {
    info.add_max_group_shape(Amount(extent));
  }
  info.set_global_memory_bytes(
      Amount(device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>()));
  info.set_max_buffer_bytes(
      Amount(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>()));
  info.set_local_memory_bytes(
      Amount(device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>()));
  info.set_max_constant_bytes(
      Amount(device.getInfo<CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE>()));
  info.set_timer_resolution_ns(
      Amount(device.getInfo<CL_DEVICE_PROFILING_TIMER_RESOLUTION>()));
  if (device.getInfo<CL_DEVICE_IMAGE_SUPPORT>() == CL_TRUE) {
    info.add_max_image2d_shape(
        Amount(device.getInfo<CL_DEVICE_IMAGE2D_MAX_WIDTH>()));
    info.add_max_image2d_shape(
        Amount(device.getInfo<CL_DEVICE_IMAGE2D_MAX_HEIGHT>()));
    info.add_max_image3d_shape(
        Amount(device.getInfo<CL_DEVICE_IMAGE3D_MAX_WIDTH>()));
    info.add_max_image3d_shape(
        Amount(device.getInfo<CL_DEVICE_IMAGE3D_MAX_HEIGHT>()));
    info.add_max_image3d_shape(
        Amount(device.getInfo<CL_DEVICE_IMAGE3D_MAX_DEPTH>()));
    info.set_max_image_layers(
        Amount(device.getInfo<CL_DEVICE_IMAGE_MAX_ARRAY_SIZE>()));
    info.set_max_image_buffer_pixels(
        Amount(device.getInfo<CL_DEVICE_IMAGE_MAX_BUFFER_SIZE>()));
  }
  return info;
}

OpenDevice Open(const cl::Device& device) {
  const cl::Context context(device);
  return {Describe(device), device, context,
          cl::CommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE)};
}

std::string RuntimeText(const std::string& reported) {
  return ToValidUtf8(Trim(reported.substr(0, reported.find('\0'))));
}

}  // namespace clharvest
