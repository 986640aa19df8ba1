// Whether a launch can be simulated, and how its plan records what was found.
#pragma once

#include <string>

#include "clharvest/worker/checker.pb.h"
#include "driver/planner/assessment.h"

namespace clharvest {

// A launch is checked whole if it is within both of these.
inline constexpr int64_t kWholeItems = 4096;
inline constexpr int64_t kWholeInstructions = 6'000'000;

bool CanSimulate(const v1::LaunchPlan& plan,
                 const worker::PlanRequest& request);

// Returns an empty string if a step of a sequence can be simulated. It cannot
// be if something that the request calls unknown steers the kernel.
std::string WhyNotSimulated(const KernelFacts& facts,
                            const v1::LaunchPlan& step,
                            const worker::PlanRequest& request);

// Whether the launch needs more memory than it may have.
bool IsTooLarge(const Assessment& assessment);

// Returns the assessment's plan with its check and its expected output.
// `candidates` is the number of launches that were tried.
worker::Planned Report(const PlanTarget& problem, const Assessment& assessment,
                       int64_t candidates);

}  // namespace clharvest
