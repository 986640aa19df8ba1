#pragma once

#include "base/status.h"

namespace clharvest {

bool HasSeccomp();

// From now on this process and its children cannot make connections, reach into
// or signal other processes, leave their process group, or change what Landlock
// does not guard about a file. Such calls fail.
Status FilterSyscalls();

}  // namespace clharvest
