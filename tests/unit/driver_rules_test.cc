// The driver's decisions, for devices that are not at hand too.

#include <cstring>

#include "base/strings.h"
#include "driver/devices/device_selection.h"
#include "driver/judging/clock_rules.h"
#include "driver/judging/outcome_rules.h"
#include "model/device_name.h"
#include "model/launch/buffer_content.h"
#include "tests/support/testing.h"
#include "tests/support/text_proto.h"

namespace clharvest {
namespace {

v1::Device MakeDevice(int index, const std::string& type,
                      const std::string& platform, const std::string& name) {
  v1::Device device;
  device.set_index(index);
  device.set_type(type);
  device.set_platform_name(platform);
  device.set_device_name(name);
  device.set_driver_version("1.0");
  device.set_opencl_version("1.2");
  device.set_hostname("lab");
  device.set_name(DeviceName(device));
  return device;
}

std::vector<v1::Device> Lab() {
  return {MakeDevice(0, "GPU", "NVIDIA CUDA", "GeForce GTX 1080"),
          MakeDevice(1, "GPU", "NVIDIA CUDA", "GeForce GTX 1080"),
          MakeDevice(2, "GPU", "NVIDIA CUDA", "GeForce GTX 970"),
          MakeDevice(3, "CPU", "Intel(R) OpenCL",
                     " Intel(R) Xeon(R) CPU  E5_ v4 @ 2.10GHz"),
          MakeDevice(4, "Emulator", "Oclgrind", "Oclgrind Simulator")};
}

std::string Select(const std::vector<std::string>& selectors) {
  const auto selected = SelectDevices(Lab(), selectors);
  if (!selected.ok()) return Failure(selected);
  std::string indices;
  for (const SelectedDevice& entry : *selected) {
    indices +=
        std::to_string(entry.device.index()) + (entry.on_this_host ? "@" : "");
  }
  return indices;
}

TEST(DeviceName, IsSpelledAsCldriveSpellsIt) {
  EXPECT_EQ(Lab()[0].name(), "GPU|NVIDIA|GeForce_GTX_1080|1.0|1.2");
  EXPECT_EQ(Lab()[3].name(),
            "CPU|Intel|Intel_Xeon_CPU_E5_v4_@_2.10GHz|1.0|1.2");
}

TEST(DeviceSelection, TakesEachNameOnceAndNoSimulatorByDefault) {
  EXPECT_EQ(Select({}), "023");
  EXPECT_EQ(Select({"GPU", "0"}), "02");
  EXPECT_EQ(Select({"1", "oclgrind"}), "14");
  EXPECT_EQ(Select({"gtx 970", "1080"}), "20");
  EXPECT_EQ(Select({Lab()[3].name()}), "3");
  EXPECT_EQ(Select({Lab()[3].name() + "@lab"}), "3@");
}

TEST(DeviceSelection, TakesAllIdenticalCardsUnlessGivenAnIndex) {
  EXPECT_THAT(SelectDevices(Lab(), {"1080"})->at(0).indices, ElementsAre(0, 1));
  EXPECT_THAT(SelectDevices(Lab(), {"1"})->at(0).indices, ElementsAre(1));
}

TEST(DeviceSelection, RefusesWhatIsAmbiguousOrAbsent) {
  EXPECT_THAT(Select({"GeForce"}), HasSubstr("more than one"));
  for (const char* selector : {"7", "pocl", "cpu@elsewhere", ""}) {
    EXPECT_THAT(Select({selector}), HasSubstr("NOT_FOUND")) << selector;
  }
}

v1::LaunchPlan Plan(const std::string& arguments, int64_t global = 1024) {
  v1::DynamicParams size;
  size.set_global_size(global);
  size.set_local_size(128);
  return PlanLikeCldrive(FromText<v1::Signature>(arguments), size, 0);
}

std::string Refusal(const std::string& kind, int64_t global,
                    const std::string& kernel = "max_group_size: 256") {
  const auto device = FromText<v1::Device>(
      "max_group_size: 256 max_group_shape: [256, 256, 64] "
      "global_memory_bytes: 1000000 max_buffer_bytes: 262144 "
      "local_memory_bytes: 32768 max_constant_bytes: 65536");
  const auto refusal =
      RefusePlan(Plan("arguments { name: 'a' type_name: 'int' lanes: 1 "
                      "scalar_type: SCALAR_TYPE_INT kind: " +
                          kind + "}",
                      global),
                 {FromText<worker::BuiltKernel>(kernel)}, device, {});
  return refusal ? refusal->detail : "fits";
}

TEST(LaunchPlan, FitsUpToEachOfTheDevicesLimits) {
  EXPECT_EQ(Refusal("GLOBAL", 65536), "fits");
  EXPECT_THAT(Refusal("GLOBAL", 65536 + 128), HasSubstr("allows 256 KiB"));
  EXPECT_EQ(Refusal("CONSTANT", 16384), "fits");
  EXPECT_THAT(Refusal("CONSTANT", 16384 + 128), HasSubstr("'constant int* a'"));
  EXPECT_EQ(Refusal("LOCAL", 8192), "fits");
  EXPECT_THAT(
      Refusal("LOCAL", 8192, "max_group_size: 256 local_memory_bytes: 4"),
      HasSubstr("local memory"));
  // Only the runtime knows whether it keeps to the limit that it reports.
  EXPECT_EQ(Refusal("GLOBAL", 128, "max_group_size: 64"), "fits");
}

TEST(LaunchPlan, FrontEndSignatureServesARuntimeThatWithholdsItsOwn) {
  const auto parsed =
      FromText<v1::Signature>("arguments { type_name: 'real' }");
  const auto one = FromText<worker::BuiltKernel>("argument_count: 1");
  const auto two = FromText<worker::BuiltKernel>("argument_count: 2");
  EXPECT_TRUE(ChooseSignature(parsed, one, {}));
  EXPECT_FALSE(ChooseSignature(parsed, two, {}));
  EXPECT_FALSE(ChooseSignature(
      parsed, one, FromText<worker::BuildReport>("differing_types: 'real'")));
  EXPECT_FALSE(ChooseSignature(std::nullopt, one, {}));
}

template <typename Lane>
std::vector<Lane> Lanes(const std::string& bytes) {
  std::vector<Lane> lanes(bytes.size() / sizeof(Lane));
  std::memcpy(lanes.data(), bytes.data(), bytes.size());
  return lanes;
}

// Computed apart from our code, from the definition in docs/launches.md.
TEST(BufferContent, RandomFillIsPinned) {
  const std::string buffer =
      "arguments { kind: GLOBAL scalar_type: SCALAR_TYPE_INT lanes: 3 }";
  const v1::LaunchPlan plan = Plan(buffer + buffer, 1);
  EXPECT_THAT(Lanes<int32_t>(ArgumentBytes(plan, 0)),
              ElementsAre(1401122455, 1505841538, 831342762, 0));
  EXPECT_THAT(Lanes<int32_t>(ArgumentBytes(plan, 1)),
              ElementsAre(593207100, 463573987, 1887861813, 0));
}

TEST(BufferContent, HalvesAreRoundedToNearestEven) {
  const auto half = [](int64_t value) {
    return Lanes<uint16_t>(ArgumentBytes(
        Plan("arguments { kind: VALUE scalar_type: SCALAR_TYPE_HALF lanes: 1 }",
             value),
        0))[0];
  };
  EXPECT_EQ(half(1), 0x3C00);
  EXPECT_EQ(half(1024), 0x6400);
  EXPECT_EQ(half(2049), 0x6800);
  EXPECT_EQ(half(4095), 0x6C00);
  EXPECT_EQ(half(65504), 0x7BFF);
  EXPECT_EQ(half(1 << 20), 0x7C00);
}

// Of 100 times, the 95% interval runs from the 40th to the 61st.
TEST(Timing, MedianIsSettledByItsConfidenceInterval) {
  std::vector<int64_t> times(100, 1000);
  std::fill_n(times.begin(), 39, 1);
  std::fill_n(times.rbegin(), 39, 1'000'000);
  EXPECT_TRUE(MedianIsSettled(times, 0.001));
  times[50] = 1060;
  EXPECT_FALSE(MedianIsSettled(times, 0.05));
  EXPECT_TRUE(MedianIsSettled(times, 0.07));
  EXPECT_FALSE(MedianIsSettled({5, 5, 5, 5, 5}, 0.5));
}

TEST(Timing, ImpossibleTimestampsGiveNoTime) {
  EXPECT_EQ(TotalTime({{100, 130}, {140, 140}, {150, 155}}, 1000), 35);
  EXPECT_EQ(TotalTime({{100, 100}, {100, 100}}, 1000), 1000);
  EXPECT_EQ(TotalTime({{100, 130}, {150, 149}}, 1), std::nullopt);
  EXPECT_EQ(TotalTime({{0, 0}}, 1), std::nullopt);
}

}  // namespace
}  // namespace clharvest
