// Decides which of the user's files a source may bring along, by #include or by
// being a symbolic link. A scraped kernel can name any file, and what it brings
// is stored and sent to a server.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/io/file_tree.h"

namespace clharvest {

// Returns whether the path ends in .cl, .ocl, .clc or .opencl.
bool HasSourceName(const std::filesystem::path& path);

// Like HasSourceName(), but also accepts suffixes such as .h and .inc.
bool HasSourceOrHeaderName(const std::filesystem::path& path);

// The set of files that a source may read.
class Reach {
 public:
  // It admits nothing yet. `files` must outlive it.
  explicit Reach(const FileTree& files) : files_(&files) {}

  const FileTree& files() const { return *files_; }

  // Admits all that lies in `folder`. Anything but a folder is ignored.
  void AddFolder(const std::filesystem::path& folder);

  // Returns a copy that also admits sources and headers in any folder. It is
  // for a file that the user named alone.
  Reach WithHeadersAnywhere() const;

  // Fails with PERMISSION_DENIED if `path`, after following links, is out of
  // reach. The message starts with `relation`, such as "it includes".
  Status Admit(const std::filesystem::path& path,
               std::string_view relation) const;

 private:
  const FileTree* files_;
  std::vector<std::filesystem::path> folders_;
  bool headers_anywhere_ = false;
};

}  // namespace clharvest
