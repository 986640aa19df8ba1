// What posix_spawn() and waitpid() need around them.
#pragma once

#include <string>
#include <vector>

#include "base/process/child_process.h"

namespace clharvest {

// Returns our environment with the changes, as NAME=VALUE entries.
std::vector<std::string> EnvironmentWith(const EnvironmentChanges& changes);

// Returns a pointer into each string, and then a null one.
std::vector<char*> PointersTo(std::vector<std::string>& strings);

// Waits for a child to end, and returns its status as waitpid() gives it.
int Reap(pid_t pid);

}  // namespace clharvest
