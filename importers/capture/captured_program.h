// Makes a stored program of what the capture layer saw of a build.
#pragma once

#include <memory>
#include <nlohmann/json.hpp>

#include "importers/capture/capture_files.h"

namespace clharvest {

// `entry` is a journal's, and has units. Units that were compiled apart and
// linked become one source, in which each has its own macros. It throws if the
// entry is malformed.
StatusOr<std::shared_ptr<Source>> SourceOfCapture(const nlohmann::json& entry,
                                                  const CaptureFiles& files,
                                                  const Limits& limits);

}  // namespace clharvest
