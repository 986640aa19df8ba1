#pragma once

#include <string>
#include <string_view>

namespace clharvest {

// "clCreateBuffer: CL_OUT_OF_RESOURCES (-5)". A vendor's code has no name.
std::string DescribeError(std::string_view call, int code);

}  // namespace clharvest
