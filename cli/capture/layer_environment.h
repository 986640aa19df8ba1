// The environment in which an application loads the capture layer.
#pragma once

#include <filesystem>
#include <string>

#include "base/process/child_process.h"

namespace clharvest {

// Returns the path of an ICD loader that has layers.
std::filesystem::path LoaderWithLayers();

// `choice` is the JSON that capture/choice.h reads. If this machine's usual ICD
// loader has no layers, links to one that has are made in `scratch`.
StatusOr<EnvironmentChanges> LayerEnvironment(
    const std::filesystem::path& folder, const std::string& choice,
    const std::filesystem::path& scratch);

}  // namespace clharvest
