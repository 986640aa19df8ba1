// Reading launch files, with their data, from the disk.
#pragma once

#include <filesystem>
#include <string_view>

#include "cli/options.h"
#include "cli/sources/reach.h"
#include "model/launch/launch_file.h"

namespace clharvest {

// Data files are relative to `folder`, and must be within `reach` if there is
// one.
StatusOr<LaunchFile> ReadLaunchText(std::string_view text,
                                    const std::filesystem::path& folder,
                                    const Limits& limits, const Reach* reach);

StatusOr<LaunchFile> ReadLaunchFile(const std::filesystem::path& path,
                                    const Limits& limits,
                                    const Reach* reach = nullptr);

// For a Program.launch, which has no say in the seed or the input rule.
StatusOr<v1::LaunchSpec> OwnLaunchOf(const StatusOr<LaunchFile>& file);

// The request that the flags make, with the launch file's part. Flags win.
StatusOr<v1::DriveRequest> DriveRequestOf(const Options& options);

}  // namespace clharvest
