// Telling a program that the device lacks a feature for from one that is wrong.
// The device always tries the whole program first.
#pragma once

#include <optional>

#include "driver/tasks/task_builds.h"

namespace clharvest {

// Call this after the device has failed to build the context's program
// `program`. Returns nothing unless the runtime rejects one of its build
// options, or it is valid and needs what the device lacks.
StatusOr<std::optional<Reduction>> FindMissingFeatures(
    const TaskContext& context, TaskBuilds& builds, size_t program);

}  // namespace clharvest
