// The half of the faulty runtime that behaves as GPUs and their runtimes do.
// NVIDIA's traits follow measurements on an H200, and AMD's its documents.

#include <CL/cl_ext.h>
#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <fstream>
#include <map>
#include <set>
#include <thread>

#include "tests/support/faulty_runtime.h"

namespace faulty {
namespace {

cl_icd_dispatch next;
// The card that this process has opened.
cl_uint own_card = 0;
// The kernels that found the device idle.
std::set<cl_event> idle_starts;
// The work-items of each kernel.
std::map<cl_event, size_t> sizes;

cl_uint CardOf(cl_device_id device) {
  cl_platform_id platform = nullptr;
  next.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id),
                       &platform, nullptr);
  std::array<cl_device_id, 4> all{};
  next.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, all.size(), all.data(),
                      nullptr);
  return static_cast<cl_uint>(std::ranges::find(all, device) - all.begin());
}

cl_int Give(const void* answer, size_t bytes, void* value, size_t* size) {
  if (value != nullptr) std::memcpy(value, answer, bytes);
  if (size != nullptr) *size = bytes;
  return CL_SUCCESS;
}

cl_int Give(const std::string& text, void* value, size_t* size) {
  return Give(text.c_str(), text.size() + 1, value, size);
}

cl_int PlatformInfo(cl_platform_id platform, cl_platform_info name, size_t room,
                    void* value, size_t* size) {
  if (Has("amd") && name == CL_PLATFORM_NAME)
    return Give("AMD Accelerated Parallel Processing", value, size);
  return next.clGetPlatformInfo(platform, name, room, value, size);
}

cl_int DeviceInfo(cl_device_id device, cl_device_info name, size_t room,
                  void* value, size_t* size) {
  if (Has("is-a-gpu") && name == CL_DEVICE_TYPE) {
    const cl_device_type type = CL_DEVICE_TYPE_GPU;
    return Give(&type, sizeof type, value, size);
  }
  if (Has("four-cards") && name == CL_DEVICE_PCI_BUS_INFO_KHR) {
    const cl_device_pci_bus_info_khr pci{0, 0x10 + CardOf(device), 0, 0};
    return Give(&pci, sizeof pci, value, size);
  }
  if (Has("amd") && name == CL_DEVICE_NAME) return Give("gfx1100", value, size);
  if (Has("amd") && name == CL_DEVICE_BOARD_NAME_AMD)
    return Give(CardOf(device) < 3 ? "Radeon RX 7900 XTX" : "Radeon PRO W7800",
                value, size);
  return next.clGetDeviceInfo(device, name, room, value, size);
}

cl_context CreateContext(const cl_context_properties* properties, cl_uint count,
                         const cl_device_id* devices,
                         void (*notify)(const char*, const void*, size_t,
                                        void*),
                         void* data, cl_int* code) {
  own_card = CardOf(devices[0]);
  // The lock lasts as long as the process.
  if (Has("exclusive") &&
      flock(open(File("card").c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0600),
            LOCK_EX | LOCK_NB) != 0) {
    Log("+refused");
    *code = CL_DEVICE_NOT_AVAILABLE;
    return nullptr;
  }
  return next.clCreateContext(properties, count, devices, notify, data, code);
}

void AwaitFile(const std::string& name) {
  while (!exists(File(name)))
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

cl_int Build(cl_program program, cl_uint count, const cl_device_id* devices,
             const char* options, void (*notify)(cl_program, void*),
             void* data) {
  if (Has("amd") && options != nullptr &&
      std::strstr(options, "-cl-mad-enable") != nullptr) {
    next.clBuildProgram(program, count, devices, "-unknown", notify, data);
    return CL_INVALID_COMPILER_OPTIONS;
  }
  if (Has("bad-builds-until-another-runs")) {
    std::string source(4096, '\0');
    next.clGetProgramInfo(program, CL_PROGRAM_SOURCE, source.size(),
                          source.data(), nullptr);
    if (source.find("void bad") != std::string::npos) {
      std::ofstream(File("building")).flush();
      AwaitFile("ran");
    } else if (source.find("void c_next") != std::string::npos) {
      AwaitFile("building");
    }
  }
  return next.clBuildProgram(program, count, devices, options, notify, data);
}

cl_int GroupInfo(cl_kernel kernel, cl_device_id device,
                 cl_kernel_work_group_info name, size_t room, void* value,
                 size_t* size) {
  const size_t reported = 32;
  if (Has("small-groups") && name == CL_KERNEL_WORK_GROUP_SIZE)
    return Give(&reported, sizeof reported, value, size);
  return next.clGetKernelWorkGroupInfo(kernel, device, name, room, value, size);
}

void* Map(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
          cl_map_flags flags, size_t offset, size_t bytes, cl_uint waits,
          const cl_event* wait_for, cl_event* event, cl_int* code) {
  Log("+map");
  return next.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, bytes,
                                 waits, wait_for, event, code);
}

// A card stays hung once it is, in every process.
void HangIfCardDoes(const std::string& kernel) {
  const std::filesystem::path hung = File("hung" + std::to_string(own_card));
  if (Has("bad-hangs-its-card") && kernel.starts_with("bad"))
    std::ofstream(hung).flush();
  if (exists(hung)) Hang();
  if (Has("card-1-hangs-in-use") && own_card == 1 && !IsInstrument(kernel))
    std::ofstream(File("hanging")).flush();
  if (own_card == 1 && exists(File("hanging")) && IsInstrument(kernel)) Hang();
}

bool IsIdleBefore(cl_event launch) {
  static cl_event last = nullptr;
  cl_int status = CL_COMPLETE;
  if (last != nullptr) {
    next.clGetEventInfo(last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                        &status, nullptr);
  }
  // It is never released, so no later event has its address.
  next.clRetainEvent(last = launch);
  return status == CL_COMPLETE;
}

cl_int Enqueue(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
               const size_t* offset, const size_t* global, const size_t* local,
               cl_uint waits, const cl_event* wait_for, cl_event* event) {
  const std::string name = NameOf(kernel);
  HangIfCardDoes(name);
  if (name == "c_next" && Has("bad-builds-until-another-runs"))
    std::ofstream(File("ran")).flush();
  // It runs groups above the limit that it reports, until registers run out.
  if (Has("small-groups") && local != nullptr && local[0] > 64)
    return CL_OUT_OF_RESOURCES;
  if (Has("neighbour") && global[0] > 1024) {
    Log("+starved");
    return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  }
  const cl_int code = next.clEnqueueNDRangeKernel(
      queue, kernel, dimensions, offset, global, local, waits, wait_for, event);
  if (Has("wakes-slowly") && event != nullptr && IsIdleBefore(*event) &&
      !IsInstrument(name))
    idle_starts.insert(*event);
  if (Has("times-by-size") && event != nullptr) {
    next.clRetainEvent(*event);
    sizes[*event] = global[0];
  }
  return code;
}

cl_int Timestamp(cl_event event, cl_profiling_info name, size_t room,
                 void* value, size_t* size) {
  const cl_int code =
      next.clGetEventProfilingInfo(event, name, room, value, size);
  auto& timestamp = *static_cast<cl_ulong*>(value);
  const bool is_end = name == CL_PROFILING_COMMAND_END;
  if (Has("constant-timestamps")) timestamp = is_end ? 3 : 2;
  if (Has("counts-ticks-as-ns")) timestamp /= 10;
  if (Has("ticks-at-32")) timestamp -= timestamp % 32;
  if (is_end && sizes.contains(event)) {
    next.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, room, value,
                                 size);
    timestamp += 2000 + 2 * sizes[event];
  }
  // A second, where an H200 takes 3 µs, so that no load can hide it.
  if (is_end && idle_starts.contains(event)) timestamp += 1'000'000'000;
  return code;
}

}  // namespace

void ModelGpus(cl_icd_dispatch& table) {
  next = table;
  table.clGetPlatformInfo = PlatformInfo;
  table.clGetDeviceInfo = DeviceInfo;
  table.clCreateContext = CreateContext;
  table.clBuildProgram = Build;
  table.clGetKernelWorkGroupInfo = GroupInfo;
  table.clEnqueueMapBuffer = Map;
  table.clEnqueueNDRangeKernel = Enqueue;
  table.clGetEventProfilingInfo = Timestamp;
}

}  // namespace faulty
