#pragma once

#include <filesystem>
#include <functional>

#include "base/status.h"

namespace clharvest {

struct FolderVisitor {
  // Called for each file. A failure ends the walk, and WalkFolder() returns it.
  std::function<Status(const std::filesystem::path&)> file;
  // Called for a folder that cannot be read. The walk goes on.
  std::function<void(const std::filesystem::path&, const Status&)> problem;
  // If it is set, a link to a folder is followed only if this succeeds. Its
  // failure goes to `problem`.
  std::function<Status(const std::filesystem::path&)> admit_link;
};

// Visits the files below `folder` in the order of their names, except those for
// which IsLitter() holds. Links are followed, to each folder once. A broken
// link is visited as a file; pipes and devices, which could block, are not.
Status WalkFolder(const std::filesystem::path& folder,
                  const FolderVisitor& visitor);

}  // namespace clharvest
