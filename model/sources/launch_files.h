// Reading launch files, with the data files that they name.
#pragma once

#include <filesystem>
#include <string_view>

#include "base/limits.h"
#include "model/launch/launch_file.h"
#include "model/sources/reach.h"

namespace clharvest {

// Data files are relative to `folder`, and must be within `reach` if there is
// one.
StatusOr<LaunchFile> ReadLaunchText(const FileTree& files,
                                    std::string_view text,
                                    const std::filesystem::path& folder,
                                    const Limits& limits, const Reach* reach);

StatusOr<LaunchFile> ReadLaunchFile(const FileTree& files,
                                    const std::filesystem::path& path,
                                    const Limits& limits,
                                    const Reach* reach = nullptr);

// For a Program.launch, which has no say in the seed or the input rule.
StatusOr<v1::LaunchSpec> OwnLaunchOf(const StatusOr<LaunchFile>& file);

}  // namespace clharvest
