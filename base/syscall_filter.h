#pragma once

#include "base/status.h"

namespace clharvest {

bool HasSeccomp();

// From now on this process and its children cannot open sockets, reach into or
// signal other processes, leave their process group, or change what Landlock
// does not guard about a file. Such calls fail with EPERM.
Status FilterSyscalls();

}  // namespace clharvest
