// The features that a device may lack, and programs without what needs them.
// Pure functions.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "clharvest/v1/kernel.pb.h"
#include "clharvest/worker/front_end.pb.h"

namespace clharvest {

struct FeatureDescription {
  // For messages, such as "half arithmetic (cl_khr_fp16)".
  std::string_view name;
  // A device has the feature if it builds this. Its list of extensions would
  // not do: NVIDIA builds `half` arithmetic without listing it.
  std::string_view sample;
};

FeatureDescription DescribeFeature(worker::Feature feature);

// Returns the names of the declaration's features that are `missing`, parted by
// " and ". It is empty if there are none.
std::string MissingOf(const worker::NeedyDeclaration& declaration,
                      const std::set<worker::Feature>& missing);

// Returns the program with blanks in place of the declarations that need a
// missing feature. Lines keep their numbers, and directives stay.
v1::Program WithoutNeedyDeclarations(v1::Program program,
                                     const worker::Analysis& analysis,
                                     const std::set<worker::Feature>& missing);

}  // namespace clharvest
