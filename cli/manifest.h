// JSON Lines that list programs: docs/corpora.md.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "base/limits.h"
#include "base/status.h"
#include "clharvest/v1/kernel.pb.h"

namespace clharvest {

// By a file's name or its first bytes.
bool IsManifest(const std::filesystem::path& path, std::string_view start);

struct ManifestEntry {
  // As it is written. Beside a source, it only names that.
  std::string path;
  std::optional<std::string> source;
  // Only the origin, build options, launch, labels and infer_macros.
  v1::Program program;
};

// Launch files and data files are relative to `folder`.
StatusOr<ManifestEntry> ParseManifestLine(std::string_view line,
                                          const std::filesystem::path& folder,
                                          const Limits& limits);

}  // namespace clharvest
