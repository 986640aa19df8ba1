#pragma once

#include <string>
#include <string_view>

#include "clharvest/v1/result.pb.h"

namespace clharvest {

// "type|platform|device|driver version|OpenCL version", spelled as cldrive
// spells it, so that old and new results for one device join.
std::string DeviceName(const v1::Device& device);

// The device's own part of a five-part name, or a shorter name spelled as that
// part would be.
std::string ShortDeviceName(std::string_view name);

// The type in a five-part name; empty for any other.
std::string DeviceTypeIn(std::string_view name);

}  // namespace clharvest
