// Reads launch files, with the data files that they name.
#pragma once

#include <filesystem>
#include <string_view>

#include "base/limits.h"
#include "model/launch/files/launch_file.h"
#include "model/launch/hints.h"
#include "model/sources/reach.h"

namespace clharvest {

// Data files are relative to `folder`, and must be within `reach` unless that
// is null.
StatusOr<LaunchFile> ReadLaunchText(const FileTree& files,
                                    std::string_view text,
                                    const std::filesystem::path& folder,
                                    const Limits& limits, const Reach* reach);

StatusOr<LaunchFile> ReadLaunchFile(const FileTree& files,
                                    const std::filesystem::path& path,
                                    const Limits& limits,
                                    const Reach* reach = nullptr);

// Reads one .npy array, or else a file's bytes, as a launch file would.
StatusOr<v1::Fill::Data> ReadDataFile(const FileTree& files,
                                      const std::filesystem::path& path,
                                      const Limits& limits);

// Returns the file's spec, for use as a Program.launch. Fails if the file
// changes the seed or the input rule, which only the request may set.
StatusOr<v1::LaunchSpec> OwnLaunchOf(const StatusOr<LaunchFile>& file);

StatusOr<Hints> ReadHintsFile(const FileTree& files,
                              const std::filesystem::path& path,
                              const Limits& limits);

}  // namespace clharvest
