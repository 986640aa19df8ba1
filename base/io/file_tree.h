// Files and folders to read, which are either this machine's or a set that a
// client has sent. Code that is given a FileTree touches no other file.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string_view>

#include "base/io/byte_stream.h"
#include "base/io/file_walk.h"

namespace clharvest {

// Thread-safe.
class FileTree {
 public:
  using Path = std::filesystem::path;

  virtual ~FileTree() = default;

  virtual StatusOr<ByteStream> Open(const Path& path) const = 0;
  virtual StatusOr<ByteStream> StandardInput() const = 0;
  // These two follow links.
  virtual bool IsFile(const Path& path) const = 0;
  virtual bool IsFolder(const Path& path) const = 0;
  virtual bool IsLink(const Path& path) const = 0;
  // Returns the absolute path without links or dots, if the file is there.
  virtual std::optional<Path> RealPath(const Path& path) const = 0;
  // Visits the files below `folder`, by the rules of WalkFolder().
  virtual Status Walk(const Path& folder,
                      const FolderVisitor& visitor) const = 0;
};

// Returns this machine's files.
const FileTree& Disk();

// Files in memory. The working folder is the root, so "a/b" and "/a/b" are one.
class MemoryTree : public FileTree {
 public:
  // Returns false if the path is taken, or names no file. `content` must
  // outlive the tree.
  bool Add(const Path& path, std::string_view content);

  StatusOr<ByteStream> Open(const Path& path) const override;
  StatusOr<ByteStream> StandardInput() const override;
  bool IsFile(const Path& path) const override;
  bool IsFolder(const Path& path) const override;
  bool IsLink(const Path& /*path*/) const override { return false; }
  std::optional<Path> RealPath(const Path& path) const override;
  Status Walk(const Path& folder, const FolderVisitor& visitor) const override;

 private:
  // Paths compare part by part, so a folder's files lie together.
  std::map<Path, std::string_view> files_;
};

}  // namespace clharvest
