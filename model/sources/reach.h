// Which of the user's files a source may bring along, by #include or by being a
// symbolic link. A scraped kernel can name any file, and what it brings is
// stored and sent to a server.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/io/file_tree.h"

namespace clharvest {

// Whether it ends in .cl, .ocl, .clc or .opencl.
bool HasSourceName(const std::filesystem::path& path);

// The same, or whether it has a suffix such as .h or .inc.
bool HasSourceOrHeaderName(const std::filesystem::path& path);

class Reach {
 public:
  // It admits nothing yet. `files` must outlive it.
  explicit Reach(const FileTree& files) : files_(&files) {}

  const FileTree& files() const { return *files_; }

  // Admits all that lies in `folder`. Anything but a folder is ignored.
  void AddFolder(const std::filesystem::path& folder);

  // For a file that was named alone: also sources and headers anywhere.
  Reach WithHeadersAnywhere() const;

  // Follows links. A refusal is PERMISSION_DENIED, and starts with `relation`,
  // such as "it includes".
  Status Admit(const std::filesystem::path& path,
               std::string_view relation) const;

 private:
  const FileTree* files_;
  std::vector<std::filesystem::path> folders_;
  bool headers_anywhere_ = false;
};

}  // namespace clharvest
