#pragma once

#include <filesystem>
#include <string_view>
#include <utility>

#include "base/io/unique_fd.h"
#include "base/status.h"

namespace clharvest {

// Owns a private folder under $TMPDIR. The destructor deletes it with all that
// it holds.
class ScratchFolder {
 public:
  static StatusOr<ScratchFolder> Create();

  ScratchFolder(ScratchFolder&& other) noexcept
      : path_(std::exchange(other.path_, {})) {}
  ScratchFolder& operator=(ScratchFolder&&) = delete;
  ~ScratchFolder();

  // The path is absolute.
  const std::filesystem::path& path() const { return path_; }

 private:
  explicit ScratchFolder(std::filesystem::path path) : path_(std::move(path)) {}

  std::filesystem::path path_;
};

// Opens a private file under $TMPDIR that has no name, and so cannot be left
// behind.
StatusOr<UniqueFd> OpenUnnamedFile();

// Writes a file, making the folders above it.
Status WriteFile(const std::filesystem::path& path, std::string_view content);

}  // namespace clharvest
