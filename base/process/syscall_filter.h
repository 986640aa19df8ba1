#pragma once

#include "base/status.h"

namespace clharvest {

bool HasSeccomp();

// Installs a seccomp filter. From then on this process and its children cannot
// make connections, reach into or signal other processes, leave their process
// group, or change the file attributes that Landlock does not guard. Such calls
// fail.
Status FilterSyscalls();

}  // namespace clharvest
