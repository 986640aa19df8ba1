// The three kinds of reference that a check may have: a kernel or sequence with
// a launch, a stored or captured result, and arrays.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "clharvest/v1/service.pb.h"
#include "server/stored_kernel.h"

namespace clharvest {

// Gives a request that names a result that result's kernel, size and input
// rule, and gives its `candidates` the result's build options. A captured
// result has no plan, so its launch takes its place in the request.
Status AdoptResult(Store& store, const Limits& limits,
                   v1::CheckRequest& request);

// Checks the request's examples, gives each its canonical launch, and stores
// their large data. The first one's launch becomes that of the settings.
Status AdoptExamples(Store& store, const Limits& limits,
                     v1::CheckRequest& request);

// Identifies the examples' launches and arrays. It is empty if there are none.
std::string ExamplesDigest(const v1::CheckRequest& request);

struct CheckReference {
  // One for each step, or none if the reference is arrays.
  std::vector<StoredKernel> steps;
  // A result's, with the content of its data.
  std::optional<v1::LaunchPlan> plan;
  // The names of the steps' kernels, as far as they are known. Arrays may be of
  // a sequence too.
  std::vector<std::string> kernel_names;
};

// `request` has been through the functions above.
StatusOr<CheckReference> LoadCheckReference(Store& store, const Limits& limits,
                                            const v1::CheckRequest& request);

}  // namespace clharvest
