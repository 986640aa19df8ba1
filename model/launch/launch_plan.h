// Whether a kernel can be launched, and with what. Pure functions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/limits.h"
#include "clharvest/v1/result.pb.h"
#include "clharvest/worker/driver.pb.h"

namespace clharvest {

// How a launch ended: its outcome, and the reason in words.
struct Ending {
  v1::Outcome outcome = v1::OUTCOME_UNSPECIFIED;
  std::string detail;
};

// The signature to launch `built` by, if one can be had. The front end's, which
// sees through typedefs, is used unless the device contradicts it: the two
// compilers define different macros.
std::optional<v1::Signature> ChooseSignature(
    const std::optional<v1::Signature>& parsed,
    const worker::BuiltKernel& built, const worker::BuildReport& report);

// Why a kernel cannot be launched at any size, if that is so. One that can
// write nothing is refused only if it is to be launched `alone`.
std::optional<Ending> RefuseSignature(const v1::Signature& signature,
                                      v1::Inputs inputs, bool alone = true);

// cldrive's rule, for a signature that was not refused and a canonical size.
v1::LaunchPlan PlanLikeCldrive(const v1::Signature& signature,
                               const v1::DynamicParams& size, int64_t seed);

// Why `plan` does not fit its kernels, the device or the limits, if it does
// not. There is one kernel for each step.
std::optional<Ending> RefusePlan(
    const v1::LaunchPlan& plan, const std::vector<worker::BuiltKernel>& kernels,
    const v1::Device& device, const Limits& limits);

// Returns `text`, after the step's number and kernel if `plan` is a sequence.
// It is a LaunchPlan or a LaunchSpec.
template <typename Launch>
std::string AboutStep(const Launch& plan, int step, const std::string& text) {
  if (plan.steps().empty() || text.empty()) return text;
  return fmt::format("step {} ({}): {}", step, plan.steps(step).kernel_name(),
                     text);
}
// Returns the device memory that a launch can count on. The rest is for
// workers' contexts. A larger launch is tried all the same.
inline int64_t LaunchBudget(const v1::Device& device) {
  return device.global_memory_bytes() / 4 * 3;
}

// Whether the parameter takes a buffer or image, which the host fills and reads
// back.
bool IsTransferred(const v1::Argument& argument);

// 0 for a value or a sampler.
int64_t BufferBytes(const v1::ArgumentPlan& argument);

// What one run moves: every buffer goes to the device and back.
int64_t TransferredBytes(const v1::LaunchPlan& plan);

}  // namespace clharvest
