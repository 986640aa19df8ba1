#include "driver/devices/runtime_variables.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/digest.h"
#include "base/io/text_encoding.h"

namespace clharvest {
namespace {

// These choose a card, a cache or where files lie. The device's name already
// says what came of that. A variable that is not known to be harmless counts.
constexpr const char* kChoosers =
    ".*_VISIBLE_DEVICES|CUDA_DEVICE_ORDER|GPU_DEVICE_ORDINAL|ZE_AFFINITY_MASK|"
    "ZE_ENABLE_PCI_ID_DEVICE_ORDER|POCL_DEVICES|RUSTICL_ENABLE|"
    "CUDA_CACHE_.*|POCL_KERNEL_CACHE|.*_CACHE_(DIR|PATH)|OCL_CODE_CACHE_.*|"
    "OCL_ICD_.*|LD_LIBRARY_PATH|(CUDA|HIP)_(HOME|PATH|ROOT|VERSION)";

// The variables that only one platform reads.
struct Family {
  const char* platform;
  const char* names;
};
constexpr std::array kFamilies = {
    Family{"Portable Computing Language", "POCL_.*"},
    Family{"Oclgrind", "OCLGRIND_.*"}, Family{"NVIDIA CUDA", "CUDA_.*"},
    Family{"AMD Accelerated Parallel Processing",
           "(GPU|HSA|ROCR|HIP|AMD_OCL)_.*"},
    Family{"rusticl", "RUSTICL_.*"}};

bool IsForAnotherRuntime(const std::string& name, const v1::Device& device) {
  const auto is_ours = [&](const Family& family) {
    return device.platform_name() == family.platform;
  };
  // PoCL reaches a GPU through its vendor's runtime.
  const bool layered = is_ours(kFamilies[0]) && device.type() != "CPU";
  if (layered || std::ranges::none_of(kFamilies, is_ours)) return false;
  return std::ranges::any_of(kFamilies, [&](const Family& family) {
    return !is_ours(family) && RE2::FullMatch(name, family.names);
  });
}

}  // namespace

void RecordRuntimeVariables(const std::map<std::string, std::string>& variables,
                            v1::Device& device) {
  Digest digest;
  bool any_counts = false;
  for (const auto& [name, value] : variables) {
    (*device.mutable_runtime_variables()->mutable_fields())[ToValidUtf8(name)]
        .set_string_value(ToValidUtf8(value));
    if (RE2::FullMatch(name, kChoosers) || IsForAnotherRuntime(name, device))
      continue;
    digest.AddField("variable", fmt::format("{}={}", name, value));
    any_counts = true;
  }
  if (any_counts) device.set_runtime_digest(digest.FinishShort());
}

}  // namespace clharvest
