// The specs of composite launches, which have steps or named buffers. These
// pure functions do for them what launch_spec.h does for one kernel.
#pragma once

#include <vector>

#include "base/limits.h"
#include "base/status.h"
#include "clharvest/v1/launch.pb.h"

namespace clharvest {

// Checks that steps name kernels, and that the sequence leaves the rest to
// them.
Status CheckSteps(const v1::LaunchSpec& spec, const Limits& limits);

// Does that, and checks that views and buffers name each other.
Status CheckSequenceForm(const v1::LaunchSpec& spec, const Limits& limits);

// Binds each step of a canonical spec to its signature, and each named buffer
// to its type. It takes a spec that is not composite too.
StatusOr<v1::LaunchSpec> BindSteps(
    const v1::LaunchSpec& spec, std::string_view first_kernel,
    const std::vector<v1::Signature>& signatures);

// Returns the name and type of a named buffer. The steps must be bound. The
// type is that of the first parameter that views it. A captured buffer that is
// viewed as several types holds bytes.
v1::Argument TypeOfBuffer(const v1::LaunchSpec& bound, int place,
                          const std::vector<v1::Signature>& signatures);

// Whether content that suits one parameter suits the other.
bool HaveOneType(const v1::Argument& first, const v1::Argument& second);

}  // namespace clharvest
