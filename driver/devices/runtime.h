// OpenCL runtimes. Each is loaded alone, in a worker of its own: two may bring
// different LLVMs, and one that hangs must not hide the others.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/limits.h"
#include "base/process/worker_process.h"
#include "base/status.h"

namespace clharvest {

// Returns the libraries that the ICD loader would load ($OCL_ICD_FILENAMES,
// then $OCL_ICD_VENDORS or /etc/OpenCL/vendors), followed by Oclgrind's, which
// Debian does not register. $CLHARVEST_OCLGRIND overrides the path of
// Oclgrind's, or leaves it out if it is empty.
std::vector<std::string> FindRuntimes();

// Starts a driver worker whose ICD loader sees only `library`.
StatusOr<std::unique_ptr<WorkerProcess>> StartRuntimeWorker(
    const std::string& library, const Limits& limits);

}  // namespace clharvest
