#include "driver/devices/runtime_profile.h"

#include <re2/re2.h>

#include <filesystem>

namespace clharvest {
namespace {

constexpr int kInvalidBinary = -42;
constexpr int kInvalidCompilerOptions = -66;

// In each profile, a cache is the worker's own: one that a killed worker left
// half written would make later builds fail.

RuntimeProfile Pocl() {
  return {.platform = "Portable Computing Language",
          .selector = "pocl",
          .library = "libpocl.so.2",
          .variables = "POCL_.*",
          .choosers = "POCL_(DEVICES|KERNEL_CACHE)",
          // It mangles a path that holds a space, so this one is relative.
          .own_settings = {{"POCL_CACHE_DIR", "cache/pocl"}},
          .is_layered = true,
          .own_files = {"pocl", "../share/pocl", "../../share/pocl"},
          .source_name = R"([^\s:=]*cache/pocl/[^\s:]*?\.cl)",
          .kernel_prefix = "_cl_",
          .takes_merged_builds = true,
          .runs_linker = true,
          .known_faults = "it miscompiles some loops that hold barriers"};
}

RuntimeProfile Oclgrind() {
  return {.platform = "Oclgrind",
          .selector = "oclgrind",
          .library = "liboclgrind-rt-icd.so",
          .folders = {"/usr/lib/oclgrind", "/usr/local/lib", "/usr/lib",
                      "/usr/lib64"},
          .variables = "OCLGRIND_.*",
          // Past its limit, it would keep quiet about giving up too.
          .own_settings = {{"OCLGRIND_MAX_ERRORS", "2000000000"},
                           {"OCLGRIND_LOG", ""}},
          .source_name = R"((?m)^input\.cl\b)",
          .abandons_with = "OCLGRIND FATAL ERROR",
          .may_need_plain_build = true,
          .known_faults = "its times are those of the simulation"};
}

RuntimeProfile Nvidia() {
  return {.platform = "NVIDIA CUDA",
          .library = "libnvidia-opencl.so.1",
          .folders = {"/usr/local/nvidia/lib64"},
          .pci_vendor = 0x10DE,
          .how_to_install =
              "install NVIDIA's driver with its OpenCL library "
              "(nvidia-opencl-icd on Debian), or start the container with the "
              "GPU and the driver capability `compute`",
          .variables = "(CUDA|__NV)_.*",
          .choosers = "CUDA_(DEVICE_ORDER|CACHE_.*|HOME|PATH|ROOT|.*VERSION)",
          .own_settings = {{"CUDA_CACHE_PATH", "{}/cache"}},
          .device_nodes = {"/dev/nvidia*", "/dev/dxg"},
          // It names its threads there, and stops if it cannot.
          .writable = {"/proc/self/task"},
          // An undefined function gives this.
          .build_failures = {kInvalidBinary},
          .source_name = "<kernel>",
          .known_faults =
              "it under-reports a kernel's group limit, and declares a coarser "
              "clock than it has"};
}

RuntimeProfile Rocm() {
  return {.platform = "AMD Accelerated Parallel Processing",
          .library = "libamdocl64.so",
          .folders = {"/opt/rocm/lib", "/opt/rocm/opencl/lib"},
          .pci_vendor = 0x1002,
          .how_to_install =
              "install ROCm's OpenCL runtime, or Mesa's (mesa-opencl-icd) and "
              "set RUSTICL_ENABLE=radeonsi",
          .how_to_enable = "check that this user may open /dev/kfd",
          .variables =
              "(GPU|HSA|ROC|ROCM|ROCR|HIP|AMD_(OCL|COMGR|LOG|"
              "SERIALIZE|DIRECT))_.*",
          .choosers =
              "GPU_DEVICE_ORDINAL|AMD_COMGR_CACHE.*|"
              "(HIP|ROCM)_(HOME|PATH|ROOT|VERSION)",
          .device_nodes = {"/dev/kfd", "/dev/dri"},
          .own_files = {"../amdgcn", "llvm"},
          .build_failures = {kInvalidCompilerOptions},
          .source_name = R"([^\s:]*/input/CompileSource)"};
}

RuntimeProfile IntelGpu() {
  return {.platform = R"(Intel\(R\) OpenCL .*Graphics)",
          .library = "libigdrcl.so",
          .folders = {"/usr/lib/x86_64-linux-gnu/intel-opencl",
                      "/usr/local/lib/intel-opencl", "/usr/lib64/intel-opencl"},
          .pci_vendor = 0x8086,
          .how_to_install = "install Intel's runtime (intel-opencl-icd)",
          .how_to_enable = "check that this user may open /dev/dri/renderD*",
          .variables =
              "(ZE|IGC|NEO)_.*|NEOReadDebugKeys|"
              "OverrideDefaultFP64Settings",
          .choosers =
              "ZE_(AFFINITY_MASK|ENABLE_PCI_ID_DEVICE_ORDER)|"
              "NEO_CACHE_.*",
          .device_nodes = {"/dev/dri", "/dev/dxg"},
          .own_files = {"../*.so*"}};
}

RuntimeProfile IntelCpu() {
  return {.platform = R"(Intel\(R\) (OpenCL|CPU Runtime.*))",
          .library = "libintelocl.so",
          .folders = {"/opt/intel/oneapi/compiler/latest/lib"},
          .variables = "(CL_CONFIG|DPCPP_CPU|SYCL_CPU)_.*",
          .own_files = {"*.rtl", "*.o", "cl.cfg", "../*.so*"}};
}

RuntimeProfile Rusticl() {
  return {.platform = "rusticl",
          .library = "libRusticlOpenCL.so.1",
          .how_to_enable =
              "set RUSTICL_ENABLE to a driver of Mesa's, such as radeonsi, "
              "iris or llvmpipe",
          .variables = "(RUSTICL|LP|MESA|GALLIUM|GALLIVM)_.*|(AMD|INTEL)_DEBUG",
          .choosers = "RUSTICL_ENABLE|MESA_SHADER_CACHE_.*",
          .own_settings = {{"MESA_SHADER_CACHE_DIR", "{}/cache"}},
          .device_nodes = {"/dev/dri"},
          .source_name = R"((?m)^input\.cl\b)",
          .known_faults =
              "in Mesa 22 its clock is false, it aborts on a constant table of "
              "pointers, and llvmpipe leaves loops after 65,535 rounds"};
}

RuntimeProfile AnyOther() {
  return {.platform = ".*",
          .variables = "OCL_.*|LD_LIBRARY_PATH",
          .choosers =
              ".*_VISIBLE_DEVICES|.*_CACHE_(DIR|PATH)|"
              "OCL_(ICD|CODE_CACHE)_.*|LD_LIBRARY_PATH",
          .device_nodes = {"/dev/accel", "/dev/mali*"},
          .build_failures = {kInvalidBinary, kInvalidCompilerOptions}};
}

std::string StemOf(std::string_view path) {
  const std::string name = std::filesystem::path(path).filename();
  return name.substr(0, name.find(".so"));
}

}  // namespace

const std::vector<RuntimeProfile>& RuntimeProfiles() {
  static const std::vector<RuntimeProfile> profiles = {
      Nvidia(), Rocm(),    IntelGpu(), IntelCpu(),
      Pocl(),   Rusticl(), Oclgrind(), AnyOther()};
  return profiles;
}

const RuntimeProfile& ProfileOf(const v1::Device& device) {
  for (const RuntimeProfile& profile : RuntimeProfiles()) {
    if (RE2::FullMatch(device.platform_name(), profile.platform))
      return profile;
  }
  return RuntimeProfiles().back();
}

const RuntimeProfile& ProfileOfLibrary(std::string_view path) {
  for (const RuntimeProfile& profile : RuntimeProfiles()) {
    if (StemOf(profile.library) == StemOf(path)) return profile;
  }
  return RuntimeProfiles().back();
}

}  // namespace clharvest
