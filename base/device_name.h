#pragma once

#include <string>

#include "clharvest/v1/result.pb.h"

namespace clharvest {

// "type|platform|device|driver version|OpenCL version", spelled as cldrive
// spells it, so that old and new results for one device join.
std::string DeviceName(const v1::Device& device);

}  // namespace clharvest
