// From what was observed to what is stored. Pure functions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "clharvest/v1/service.pb.h"
#include "clharvest/worker/driver.pb.h"
#include "model/launch/launch_plan.h"

namespace clharvest {

// The values of Result.limit_name.
inline constexpr const char* kTimeoutLimit = "timeout";
inline constexpr const char* kBuildTimeoutLimit = "build-timeout";
inline constexpr const char* kLaunchBytesLimit = "launch-bytes";

// What a cold run sweeps. Triton and KernelBench sweep as much.
// CL_DEVICE_GLOBAL_MEM_CACHE_SIZE is no guide: NVIDIA's is that of its
// first-level caches.
inline constexpr int64_t kSweepBytes = int64_t{256} << 20;

// The runs whose median is a card's launch floor.
inline constexpr int64_t kFloorRuns = 21;

v1::Result::MemoryCheck MemoryCheckOf(const v1::LaunchPlan& plan);

// Whether a kernel with this outcome ran validly to its end.
inline bool HasOutput(v1::Outcome outcome) {
  return outcome == v1::PASS || outcome == v1::INPUT_INSENSITIVE ||
         outcome == v1::NO_OUTPUT;
}

// Copies what simulation showed from the result's plan to its columns.
void RecordCheck(v1::Result& result);

// Sets the columns that say what was asked for, of which a result's key is
// made.
void RecordRequest(const v1::DriveSettings& settings,
                   const v1::DynamicParams& size, v1::Result& result);

// Returns the most device memory that the result's launch may take, in its
// timing mode.
int64_t DeviceBytesOf(const v1::Result& result, const v1::Device& device);

// Makes a sized result the row of one step, with that step's sizes. `launch` is
// what was asked for.
void RecordStep(const v1::LaunchSpec& launch, int step, v1::Result& result);

// `bytes` is what one run moves, if it makes transfers.
void RecordTimes(const worker::Timings& timings, int64_t bytes,
                 v1::Result& result);

// The race and the doubts that simulation raised, one after another.
std::vector<std::string> Remarks(const v1::LaunchCheck& check);

// PASS, OUT_OF_BOUNDS, NONDETERMINISTIC, INPUT_INSENSITIVE or NO_OUTPUT.
Ending JudgeOutput(const worker::Observations& observations, v1::Inputs rule);

// Whether the 95% confidence interval of the median of `times` lies within
// `tolerance` times the median on each side. It assumes no distribution.
bool MedianIsSettled(const std::vector<int64_t>& times, double tolerance);

}  // namespace clharvest
