#pragma once

#include <filesystem>
#include <functional>

#include "base/status.h"

namespace clharvest {

struct FolderVisitor {
  // A failure ends the walk and is returned from it.
  std::function<Status(const std::filesystem::path&)> file;
  // A folder could not be read. The rest goes on.
  std::function<void(const std::filesystem::path&, const Status&)> problem;
  // If it is set, a link to a folder is followed only if this succeeds. Its
  // failure is a problem.
  std::function<Status(const std::filesystem::path&)> admit_link;
};

// Visits the files below `folder` in the order of their names, litter aside.
// Links are followed, to each folder once. A broken link is visited as a file;
// pipes and devices, which could block, are not.
Status WalkFolder(const std::filesystem::path& folder,
                  const FolderVisitor& visitor);

}  // namespace clharvest
