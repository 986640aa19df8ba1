// Setting a device's output beside what the simulator wrote. Pure functions.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "clharvest/worker/output.pb.h"
#include "clharvest/worker/workload.pb.h"

namespace clharvest {

// Adds the lanes of one buffer that are not as expected. `argument` is the
// position of its parameter. `input` and `output` have their padding zeroed.
void AddDifferences(const worker::ExpectedOutput& expected, int argument,
                    const v1::Argument& type, std::string_view input,
                    std::string_view output, worker::Differences& differences);

// Returns the match if it can be told without simulating again.
std::optional<v1::OutputMatch> PlainMatch(
    const worker::ExpectedOutput& expected,
    const worker::Differences& differences);

// Returns a line such as "sums[3] is 9 on the device, and 12 in the simulator;
// 8 values differ".
std::string DescribeWrongOutput(const v1::LaunchPlan& plan,
                                const worker::SecondOpinion& opinion);

}  // namespace clharvest
