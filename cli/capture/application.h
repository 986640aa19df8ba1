// Runs the user's program as if clharvest were not between it and the shell.
#pragma once

#include <string>
#include <vector>

#include "base/process/child_process.h"
#include "cli/signal_watch.h"

namespace clharvest {

// The program is looked for on $PATH. It has our descriptors and process group,
// and gets the signals that other processes send us. Returns its status as
// waitpid() gives it.
StatusOr<int> RunApplication(const std::vector<std::string>& words,
                             const EnvironmentChanges& environment,
                             SignalWatch& signals);

}  // namespace clharvest
