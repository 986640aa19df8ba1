#include "base/io/file_walk.h"

#include <algorithm>
#include <set>
#include <vector>

#include "base/io/archive.h"

namespace clharvest {
namespace {

namespace fs = std::filesystem;

Status Walk(const fs::path& folder, const FolderVisitor& visitor,
            std::set<fs::path>& seen) {
  std::error_code error;
  if (!seen.insert(fs::canonical(folder, error)).second) return OkStatus();
  std::vector<fs::path> paths;
  for (fs::directory_iterator entry(folder, error);
       !error && entry != fs::directory_iterator(); entry.increment(error)) {
    if (!IsLitter(entry->path().filename().native())) paths.push_back(*entry);
  }
  if (error) {
    visitor.problem(folder, NotFound("cannot read it: {}", error.message()));
  }
  std::ranges::sort(paths);
  for (const fs::path& path : paths) {
    const fs::file_status status = fs::status(path, error);
    if (fs::is_directory(status)) {
      const Status admitted = visitor.admit_link && fs::is_symlink(path, error)
                                  ? visitor.admit_link(path)
                                  : OkStatus();
      if (admitted.ok()) {
        RETURN_IF_ERROR(Walk(path, visitor, seen));
      } else {
        visitor.problem(path, admitted);
      }
    } else if (!fs::is_other(status)) {
      RETURN_IF_ERROR(visitor.file(path));
    }
  }
  return OkStatus();
}

}  // namespace

Status WalkFolder(const fs::path& folder, const FolderVisitor& visitor) {
  std::set<fs::path> seen;
  return Walk(folder, visitor, seen);
}

}  // namespace clharvest
