// Gathers the headers that a source includes, so that they can travel with it.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/limits.h"
#include "base/status.h"
#include "clharvest/v1/kernel.pb.h"
#include "model/sources/reach.h"

namespace clharvest {

// An archive's members by path: their bytes, or why those cannot be had.
using ArchiveFiles = std::map<std::string, StatusOr<std::string>>;

// A file or folder in an archive or, where `archive` is null, in the file tree.
struct Place {
  const ArchiveFiles* archive = nullptr;
  std::filesystem::path path;
};

struct HeaderSearch {
  // The folder of the source.
  Place folder;
  std::vector<Place> include_folders;
  // The -D options, as #define lines.
  std::string defines;
  // The file tree, and which of its files may be included.
  Reach reach;
};

// Adds to `program` every header that `source` (decoded) may include and that
// can be found, each under the path where a compiler will look for it first. A
// header that is missing is left for the compiler to report: the line may not
// be active. One that is out of reach is an error.
Status GatherHeaders(const std::string& source, const HeaderSearch& search,
                     const Limits& limits, v1::Program& program);

}  // namespace clharvest
