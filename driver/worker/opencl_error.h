#pragma once

#include <string>
#include <string_view>

namespace clharvest {

// Stands for the call where a queued transfer fails after it was accepted.
inline constexpr const char* kQueuedTransfer = "a transfer's event";

// "clCreateBuffer: CL_OUT_OF_RESOURCES (-5)". A vendor's code has no name.
std::string DescribeError(std::string_view call, int code);

// Returns whether the failure says that memory ran out. CL_OUT_OF_RESOURCES
// does not, since runtimes also give it for an illegal access.
bool IsOutOfMemory(std::string_view call, int code);

}  // namespace clharvest
