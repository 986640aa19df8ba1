#include "base/io/file_tree.h"

#include <algorithm>

#include "base/io/archive.h"

namespace clharvest {
namespace {

namespace fs = std::filesystem;

class DiskTree : public FileTree {
 public:
  StatusOr<ByteStream> Open(const Path& path) const override {
    return ByteStream::OpenFile(path);
  }
  StatusOr<ByteStream> StandardInput() const override {
    return ByteStream::StandardInput();
  }
  bool IsFile(const Path& path) const override {
    std::error_code ignored;
    return fs::is_regular_file(path, ignored);
  }
  bool IsFolder(const Path& path) const override {
    std::error_code ignored;
    return fs::is_directory(path, ignored);
  }
  bool IsLink(const Path& path) const override {
    std::error_code ignored;
    return fs::is_symlink(path, ignored);
  }
  std::optional<Path> RealPath(const Path& path) const override {
    std::error_code error;
    Path real = fs::canonical(path, error);
    return error ? std::nullopt : std::optional(std::move(real));
  }
  Status Walk(const Path& folder, const FolderVisitor& visitor) const override {
    return WalkFolder(folder, visitor);
  }
};

// Without dots or a slash at the end.
fs::path Rooted(const fs::path& path) {
  const fs::path normal = (fs::path("/") / path).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

bool LiesBelow(const fs::path& folder, const fs::path& path) {
  const auto [in_folder, in_path] = std::ranges::mismatch(folder, path);
  return in_folder == folder.end() && in_path != path.end();
}

}  // namespace

const FileTree& Disk() {
  static const DiskTree disk;
  return disk;
}

bool MemoryTree::Add(const Path& path, std::string_view content) {
  return Rooted(path).has_filename() &&
         files_.emplace(Rooted(path), content).second;
}

StatusOr<ByteStream> MemoryTree::Open(const Path& path) const {
  if (!IsFile(path))
    return NotFound("it is not among the files that were sent");
  return ByteStream::Of(files_.at(Rooted(path)));
}

StatusOr<ByteStream> MemoryTree::StandardInput() const { return Open("-"); }

bool MemoryTree::IsFile(const Path& path) const {
  return files_.contains(Rooted(path));
}

bool MemoryTree::IsFolder(const Path& path) const {
  const auto next = files_.upper_bound(Rooted(path));
  return next != files_.end() && LiesBelow(Rooted(path), next->first);
}

std::optional<fs::path> MemoryTree::RealPath(const Path& path) const {
  if (!IsFile(path) && !IsFolder(path)) return std::nullopt;
  return Rooted(path);
}

Status MemoryTree::Walk(const Path& folder,
                        const FolderVisitor& visitor) const {
  const Path root = Rooted(folder);
  for (auto file = files_.upper_bound(root);
       file != files_.end() && LiesBelow(root, file->first); ++file) {
    const Path below = file->first.lexically_relative(root);
    if (std::none_of(below.begin(), below.end(),
                     [](const Path& part) { return IsLitter(part.native()); }))
      RETURN_IF_ERROR(visitor.file(folder / below));
  }
  return OkStatus();
}

}  // namespace clharvest
