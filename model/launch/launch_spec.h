// What a client fixes of a launch, checked against a kernel. Pure functions.
#pragma once

#include <string>
#include <string_view>

#include "base/limits.h"
#include "base/status.h"
#include "clharvest/v1/result.pb.h"

namespace clharvest {

// Checks what does not depend on the kernel, and sets the digests of data.
StatusOr<v1::LaunchSpec> CanonicalSpec(v1::LaunchSpec spec,
                                       const Limits& limits);

// The identity of a canonical spec. Empty if it fixes nothing.
std::string SpecDigest(const v1::LaunchSpec& spec);

// In a result's launch_digest, what follows this says whose plan it borrowed.
inline constexpr char kBorrowedMark = '+';

// The SpecDigest of the launch that was asked of a result.
inline std::string SpecDigestOf(const v1::Result& result) {
  const std::string& digest = result.launch_digest();
  return digest.substr(0, digest.find(kBorrowedMark));
}

// The canonical size of a spec that has a global shape.
StatusOr<v1::DynamicParams> SizeOfSpec(const v1::LaunchSpec& spec);

// Matches a canonical spec to a kernel. The result has an entry for each
// argument, in order, with all content in `fills` and lengths that content
// implies in `elements`. A refusal quotes the kernel's signature.
StatusOr<v1::LaunchSpec> BindSpec(const v1::LaunchSpec& spec,
                                  std::string_view kernel_name,
                                  const v1::Signature& signature);

// Puts what a bound spec fixes of the arguments in place of what `plan` has.
void ImposeSpec(const v1::LaunchSpec& bound, v1::LaunchPlan& plan);

}  // namespace clharvest
