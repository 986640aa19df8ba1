#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "clharvest/v1/result.pb.h"

namespace clharvest {

// Returns "type|platform|device|driver version|OpenCL version", spelled as
// cldrive spells it, so that old and new results for one device join. Only a
// board's name, which follows the device's, is our own.
std::string DeviceName(const v1::Device& device);

// Returns the word for a cl_device_type, such as "GPU".
std::string DeviceTypeName(uint64_t type);

// Returns "3.0" for a CL_PLATFORM_VERSION such as "OpenCL 3.0 CUDA".
std::string VersionNumberIn(std::string_view platform_version);

// Returns the "device" part of a five-part name. Any other name is returned
// whole, spelled as that part would be.
std::string ShortDeviceName(std::string_view name);

// Returns the type in a five-part name, or an empty string for any other name.
std::string DeviceTypeIn(std::string_view name);

}  // namespace clharvest
