// Some sources parse only on one vendor's path:
//
//   #ifdef cl_intel_required_subgroup_size
//   #define LANES 16
//   #elif defined(cl_qcom_reqd_sub_group_size)
//   #define LANES 64
//   #endif
//
// Our front end is no vendor's, so where a source does not parse, it tries each
// vendor's macros in turn. Devices still build the source as it is.
#pragma once

#include <string>
#include <vector>

#include "clharvest/v1/kernel.pb.h"

namespace clharvest {

// Returns build options with which some device would see another program. There
// are none for most sources.
std::vector<std::string> VendorPaths(const v1::Program& program);

}  // namespace clharvest
