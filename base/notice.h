#pragma once

#include <functional>
#include <string>

namespace clharvest {

// Tells whoever runs the process what it is waiting for. Any thread may call
// it.
using Notice = std::function<void(const std::string&)>;

}  // namespace clharvest
