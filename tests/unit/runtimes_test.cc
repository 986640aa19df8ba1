// Runtime profiles, and advice on GPUs that lack a runtime.

#include "base/io/scratch_folder.h"
#include "driver/devices/missing_runtimes.h"
#include "driver/devices/runtime_variables.h"
#include "tests/support/testing.h"
#include "tests/support/text_proto.h"

namespace clharvest {
namespace {

bool CountsInKey(const std::string& variable, const std::string& platform) {
  auto device = FromText<v1::Device>("type: 'CPU'");
  device.set_platform_name(platform);
  RecordRuntimeVariables({{variable, "1"}}, device);
  return !device.runtime_digest().empty();
}

TEST(RuntimeProfile, SaysWhichVariablesCount) {
  EXPECT_TRUE(CountsInKey("CL_CONFIG_USE_VECTORIZER", "Intel(R) OpenCL"));
  EXPECT_FALSE(CountsInKey("CL_CONFIG_USE_VECTORIZER", "rusticl"));
  EXPECT_TRUE(CountsInKey("CL_CONFIG_USE_VECTORIZER", "An unknown platform"));
  EXPECT_TRUE(CountsInKey("IGC_EnableDPEmulation", "Intel(R) OpenCL Graphics"));
  EXPECT_FALSE(CountsInKey("IGC_EnableDPEmulation", "Intel(R) OpenCL"));
  EXPECT_TRUE(CountsInKey("ROC_ACTIVE_WAIT_TIMEOUT",
                          "AMD Accelerated Parallel Processing"));
  EXPECT_FALSE(CountsInKey("CUDA_VISIBLE_DEVICES", "NVIDIA CUDA"));
  EXPECT_FALSE(CountsInKey("CUDA_DRIVER_VERSION", "NVIDIA CUDA"));
}

TEST(MissingRuntimes, AreNamedForGpusAlone) {
  const ScratchFolder pci = ScratchFolder::Create().value();
  const auto plug = [&](const char* address, const char* kind,
                        const char* vendor) {
    ASSERT_TRUE(WriteFile(pci.path() / address / "class", kind).ok());
    ASSERT_TRUE(WriteFile(pci.path() / address / "vendor", vendor).ok());
  };
  plug("0000:3b:00.0", "0x030200\n", "0x10de\n");
  plug("0000:00:1f.0", "0x060100\n", "0x8086\n");
  EXPECT_THAT(AdviseOnMissingRuntimes(pci.path(), {}),
              ElementsAre(AllOf(HasSubstr("0000:3b:00.0"),
                                HasSubstr("nvidia-opencl-icd"))));
  EXPECT_THAT(
      AdviseOnMissingRuntimes(
          pci.path(), {FromText<v1::Device>("type: 'GPU' vendor_id: 0x10de")}),
      IsEmpty());
}

}  // namespace
}  // namespace clharvest
