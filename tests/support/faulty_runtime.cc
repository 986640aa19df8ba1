// An OpenCL runtime for tests: PoCL, with the faults that $FAULT names. A
// kernel whose name starts with "bad" sets some of them off. Files go in
// $FAULT_FOLDER.

#include "tests/support/faulty_runtime.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>
#include <utility>

namespace faulty {
namespace {

cl_icd_dispatch real;
// Every call fails from now on, as after a GPU's illegal access.
bool poisoned = false;
// The next kernel's launch crashes.
bool spoiled = false;
// The last kernel's output is to be wrong.
bool miscomputed = false;
// Checks use sub-buffers, and timed runs do not.
bool made_sub_buffer = false;
// The last kernel was made after one.
bool is_check = false;
// The last launch was a timed run.
bool is_timed = false;
// What the last run took longer than PoCL knows.
std::chrono::nanoseconds dawdled{};

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// Whether the device is out of order, in this process or in all.
bool IsBroken() {
  if (!exists(File("broken"))) return poisoned;
  if (Has("stops-answering")) Hang();
  return true;
}

// Writes a line when a call begins and when it ends.
class Logged {
 public:
  explicit Logged(std::string kind) : kind_(std::move(kind)) { Write('+'); }
  Logged(const Logged&) = delete;
  Logged& operator=(const Logged&) = delete;
  ~Logged() { Write('-'); }

 private:
  void Write(char sign) const { Log(sign + kind_); }

  std::string kind_;
};

cl_int GetDeviceIds(cl_platform_id platform, cl_device_type type, cl_uint room,
                    cl_device_id* devices, cl_uint* count) {
  if (Has("hangs-listing")) Hang();
  return real.clGetDeviceIDs(platform, type, room, devices, count);
}

cl_int BuildProgram(cl_program program, cl_uint count,
                    const cl_device_id* devices, const char* options,
                    void (*notify)(cl_program, void*), void* data) {
  if (IsBroken()) return CL_OUT_OF_RESOURCES;
  const Logged logged("build");
  return real.clBuildProgram(program, count, devices, options, notify, data);
}

cl_kernel CreateKernel(cl_program program, const char* name, cl_int* code) {
  is_check = std::exchange(made_sub_buffer, false);
  return real.clCreateKernel(program, name, code);
}

cl_mem CreateSubBuffer(cl_mem buffer, cl_mem_flags flags,
                       cl_buffer_create_type type, const void* region,
                       cl_int* code) {
  made_sub_buffer = true;
  return real.clCreateSubBuffer(buffer, flags, type, region, code);
}

cl_int GetArgumentInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name,
                       size_t room, void* value, size_t* size) {
  if (Has("no-argument-info")) return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
  return real.clGetKernelArgInfo(kernel, index, name, room, value, size);
}

cl_int FaultOfLaunch(const std::string& kernel) {
  if (IsBroken()) return CL_OUT_OF_RESOURCES;
  miscomputed = (Has("miscomputes") && kernel.starts_with("bad")) ||
                (Has("miscomputes-all") && !IsInstrument(kernel));
  if (!kernel.starts_with("bad"))
    return spoiled ? std::raise(SIGSEGV) : CL_SUCCESS;
  spoiled = Has("spoils-the-next");
  poisoned = Has("poisons-the-context");
  if (Has("breaks") || Has("stops-answering"))
    std::ofstream(File("broken")).flush();
  if (Has("vendor-code")) return -9999;
  return IsBroken() ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
}

// Makes a run long, on the device's clock too. The file "timing" appears once
// the warm-up is over.
void Dawdle() {
  static int runs = 0;
  if (++runs == 3) std::ofstream(File("timing")).flush();
  const auto start = std::chrono::steady_clock::now();
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  dawdled = std::chrono::steady_clock::now() - start;
}

cl_int Launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
              const size_t* offset, const size_t* global, const size_t* local,
              cl_uint waits, const cl_event* wait_for, cl_event* event) {
  const std::string name = NameOf(kernel);
  if (const cl_int fault = FaultOfLaunch(name)) return fault;
  is_timed = !is_check && !IsInstrument(name);
  const Logged logged(is_timed ? "time" : name == "sweep" ? name : "check");
  dawdled = {};
  if (is_timed && Has("slow-timed-runs")) Dawdle();
  if (is_timed && Has("stalls-when-timed"))
    std::this_thread::sleep_for(std::chrono::minutes(1));
  const cl_int code = real.clEnqueueNDRangeKernel(
      queue, kernel, dimensions, offset, global, local, waits, wait_for, event);
  if (!Has("wakes-slowly")) real.clFinish(queue);
  return code;
}

// The sixth float of each buffer that a "bad" kernel has run on comes back a
// little too large.
cl_int ReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                  size_t offset, size_t bytes, void* to, cl_uint waits,
                  const cl_event* wait_for, cl_event* event) {
  const cl_int code = real.clEnqueueReadBuffer(
      queue, buffer, blocking, offset, bytes, to, waits, wait_for, event);
  cl_mem parent = nullptr;
  real.clGetMemObjectInfo(buffer, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem),
                          &parent, nullptr);
  if (miscomputed && parent != nullptr) {
    real.clFinish(queue);
    static_cast<float*>(to)[5] *= 1.001F;
  }
  return code;
}

cl_int GetTimestamp(cl_event event, cl_profiling_info name, size_t room,
                    void* value, size_t* size) {
  static int ends = 0;
  const cl_int code =
      real.clGetEventProfilingInfo(event, name, room, value, size);
  auto& timestamp = *static_cast<cl_ulong*>(value);
  if (name == CL_PROFILING_COMMAND_END)
    timestamp += static_cast<cl_ulong>(dawdled.count());
  if (Has("zero-timestamps")) timestamp = 0;
  if (Has("backward-timestamps") && name == CL_PROFILING_COMMAND_END &&
      ++ends % 10 == 0) {
    timestamp -= 1'000'000'000;
  }
  if (Has("slows-down") && is_timed && name == CL_PROFILING_COMMAND_END)
    timestamp += 1'000 * static_cast<cl_ulong>(++ends);
  return code;
}

void* PoclFunction(const char* name) {
  static void* const library = [] {
    if (Has("four-cards"))
      // NOLINTNEXTLINE(concurrency-mt-unsafe): no thread reads the environment
      // yet.
      setenv("POCL_DEVICES", "pthread pthread pthread pthread", 1);
    std::string path;
    std::ifstream("/etc/OpenCL/vendors/pocl.icd") >> path;
    return dlopen(path.c_str(), RTLD_NOW);
  }();
  using Lookup = void* (*)(const char*);
  return reinterpret_cast<Lookup>(
      dlsym(library, "clGetExtensionFunctionAddress"))(name);
}

// All of PoCL's objects start with a pointer to its one table of functions.
cl_int GetPlatforms(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  const cl_int code = reinterpret_cast<decltype(&GetPlatforms)>(
      PoclFunction("clIcdGetPlatformIDsKHR"))(room, platforms, count);
  if (code != CL_SUCCESS || platforms == nullptr || real.clFinish != nullptr)
    return code;
  cl_icd_dispatch& table = **reinterpret_cast<cl_icd_dispatch**>(platforms[0]);
  real = table;
  const size_t into_page =
      reinterpret_cast<size_t>(&table) % static_cast<size_t>(getpagesize());
  mprotect(reinterpret_cast<char*>(&table) - into_page,
           into_page + sizeof table, PROT_READ | PROT_WRITE);
  table.clGetDeviceIDs = GetDeviceIds;
  table.clBuildProgram = BuildProgram;
  table.clCreateKernel = CreateKernel;
  table.clCreateSubBuffer = CreateSubBuffer;
  table.clGetKernelArgInfo = GetArgumentInfo;
  table.clEnqueueNDRangeKernel = Launch;
  table.clEnqueueReadBuffer = ReadBuffer;
  table.clGetEventProfilingInfo = GetTimestamp;
  ModelGpus(table);
  return code;
}

}  // namespace

std::filesystem::path File(const std::string& name) {
  return std::filesystem::path(Variable("FAULT_FOLDER")) / name;
}

bool Has(const std::string& fault) {
  return ("," + Variable("FAULT") + ",").find("," + fault + ",") !=
             std::string::npos &&
         !exists(File("mended"));
}

void Hang() {
  while (true) pause();
}

void Log(const std::string& line) {
  std::ofstream(File("calls"), std::ios::app) << line + "\n";
}

std::string NameOf(cl_kernel kernel) {
  std::array<char, 256> name{};
  real.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size() - 1,
                       name.data(), nullptr);
  return name.data();
}

bool IsInstrument(const std::string& kernel) {
  return kernel == "prove" || kernel == "sweep";
}

}  // namespace faulty

extern "C" void* clGetExtensionFunctionAddress(const char* func_name) {
  if (std::string(func_name) != "clIcdGetPlatformIDsKHR")
    return faulty::PoclFunction(func_name);
  return reinterpret_cast<void*>(faulty::GetPlatforms);
}
