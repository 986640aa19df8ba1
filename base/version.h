#pragma once

#include <string>

namespace clharvest {

std::string Version();

}  // namespace clharvest
