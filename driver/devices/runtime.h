// OpenCL runtimes. Each is loaded alone, in a worker of its own: two may bring
// different LLVMs, and one that hangs must not hide the others.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/limits.h"
#include "base/process/worker_process.h"
#include "base/status.h"

namespace clharvest {

// Below a worker's folder. PoCL mangles a cache path that holds a space.
inline constexpr const char* kPoclCacheFolder = "cache/pocl";

// The libraries that the ICD loader would load ($OCL_ICD_FILENAMES, then
// $OCL_ICD_VENDORS or /etc/OpenCL/vendors), followed by Oclgrind's, which
// Debian does not register. $CLHARVEST_OCLGRIND names that one; empty, it
// leaves it out.
std::vector<std::string> FindRuntimes();

// Starts a driver worker whose ICD loader sees only `library`.
StatusOr<std::unique_ptr<WorkerProcess>> StartRuntimeWorker(
    const std::string& library, const Limits& limits);

// Those of the user's variables for runtimes that such a worker gets.
std::map<std::string, std::string> RuntimeWorkerVariables(const Limits& limits);

}  // namespace clharvest
