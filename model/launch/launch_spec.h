// A launch spec is the part of a plan that a client fixes, as with a launch
// file. These pure functions validate a spec and match it to a kernel.
#pragma once

#include <string>
#include <string_view>

#include "base/limits.h"
#include "base/status.h"
#include "clharvest/v1/result.pb.h"
#include "model/launch/hints.h"

namespace clharvest {

// Checks what does not depend on the kernel, and sets the digests of data.
StatusOr<v1::LaunchSpec> CanonicalSpec(v1::LaunchSpec spec,
                                       const Limits& limits);

// Checks what one step has beside its arguments.
Status CheckShapes(const v1::LaunchSpec& step);

// Returns the digest that identifies a canonical spec. It is empty if the spec
// fixes nothing.
std::string SpecDigest(const v1::LaunchSpec& spec);

// Returns the digest of all that a request fixes: its spec and its hints.
std::string LaunchDigest(const v1::LaunchSpec& spec, const Hints& hints);

// In a result's launch_digest, the text after this mark says whose plan the
// result borrowed.
inline constexpr char kBorrowedMark = '+';

// Returns the LaunchDigest() that the result was requested with.
inline std::string LaunchDigestOf(const v1::Result& result) {
  const std::string& digest = result.launch_digest();
  return digest.substr(0, digest.find(kBorrowedMark));
}

// Whether each of the spec's steps has a global shape, so that it takes no size
// from the request.
bool FixesSize(const v1::LaunchSpec& spec);

// Returns the canonical size of such a spec, which is its first step's.
StatusOr<v1::DynamicParams> SizeOfSpec(const v1::LaunchSpec& spec);

// Matches a canonical spec, or one step of a sequence, to a kernel. The result
// has an entry for each argument, in order, with all content in `fills` and
// lengths that content implies in `elements`. A refusal quotes the kernel's
// signature.
StatusOr<v1::LaunchSpec> BindSpec(const v1::LaunchSpec& spec,
                                  std::string_view kernel_name,
                                  const v1::Signature& signature);

// Returns the plan that a bound spec gives in full, as a captured one does.
v1::LaunchPlan PlanAsGiven(const v1::LaunchSpec& bound,
                           const v1::Signature& signature);

// Overwrites the offset and the arguments of `plan` with whatever `bound`, a
// result of BindSpec(), fixes.
void ImposeSpec(const v1::LaunchSpec& bound, v1::LaunchPlan& plan);
void ImposeArgument(const v1::ArgumentSpec& bound, v1::ArgumentPlan& plan);

}  // namespace clharvest
