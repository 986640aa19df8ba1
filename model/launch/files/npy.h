// NumPy's .npy format: a signature, a header that is a Python dictionary, and
// the array's bytes.
#pragma once

#include <string>
#include <string_view>

#include "base/status.h"
#include "clharvest/v1/launch.pb.h"

namespace clharvest {

// Decodes a launch's data file. An .npy file gives its array with the type and
// shape, and any other file gives its bytes as they are.
StatusOr<v1::Fill::Data> DataOfFile(std::string_view name, std::string bytes);

// Returns what comes before a buffer's bytes in an .npy file, whose shape is
// one that a launch file takes. Structs become records.
std::string NpyHeaderFor(const v1::ArgumentPlan& buffer);

}  // namespace clharvest
