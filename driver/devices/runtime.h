// OpenCL runtimes. Each is loaded alone, in a worker of its own: two may bring
// different LLVMs, and one that hangs must not hide the others.
#pragma once

#include <memory>
#include <string>

#include "base/limits.h"
#include "base/process/worker_process.h"
#include "base/status.h"

namespace clharvest {

// A worker's ICD loader reads this file, in the worker's folder.
inline constexpr const char* kIcdFile = "vendors/runtime.icd";

// Starts a driver worker whose ICD loader sees only `library`.
StatusOr<std::unique_ptr<WorkerProcess>> StartRuntimeWorker(
    const std::string& library, const Limits& limits);

}  // namespace clharvest
