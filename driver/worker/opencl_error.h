#pragma once

#include <string>
#include <string_view>

namespace clharvest {

// "clCreateBuffer: CL_OUT_OF_RESOURCES (-5)". A vendor's code has no name.
std::string DescribeError(std::string_view call, int code);

// Returns whether the failure says that memory ran out. CL_OUT_OF_RESOURCES
// does not, since runtimes also give it for an illegal access.
bool IsOutOfMemory(std::string_view call, int code);

}  // namespace clharvest
