// Follows buffers, images and samplers, so that a handle among a kernel's
// arguments can be told from a number.
#pragma once

#include <variant>

#include "capture/layer.h"

namespace clharvest::capture {

using MemoryObjects = HandleTable<cl_mem, std::monostate>;
using Samplers = HandleTable<cl_sampler, std::monostate>;

}  // namespace clharvest::capture
