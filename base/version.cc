#include "base/version.h"

namespace clharvest {

std::string Version() { return CLHARVEST_VERSION; }

}  // namespace clharvest
