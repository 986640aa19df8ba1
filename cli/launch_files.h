// Reading launch files, with their data, from the disk.
#pragma once

#include <filesystem>
#include <string_view>

#include "base/launch_file.h"
#include "cli/options.h"

namespace clharvest {

// Data files are relative to `folder`.
StatusOr<LaunchFile> ReadLaunchText(std::string_view text,
                                    const std::filesystem::path& folder,
                                    const Limits& limits);

StatusOr<LaunchFile> ReadLaunchFile(const std::filesystem::path& path,
                                    const Limits& limits);

// For a Program.launch, which has no say in the seed or the input rule.
StatusOr<v1::LaunchSpec> OwnLaunchOf(const StatusOr<LaunchFile>& file);

// The request that the flags make, with the launch file's part. Flags win.
StatusOr<v1::DriveRequest> DriveRequestOf(const Options& options);

}  // namespace clharvest
