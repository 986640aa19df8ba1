#include "base/io/scratch_folder.h"

#include <fcntl.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>

namespace clharvest {

namespace fs = std::filesystem;

StatusOr<ScratchFolder> ScratchFolder::Create() {
  const char* configured = std::getenv("TMPDIR");
  const fs::path parent =
      configured != nullptr && *configured != '\0' ? configured : "/tmp";
  std::error_code error;
  std::string name = fs::absolute(parent, error) / "clharvest-XXXXXX";
  if (error || mkdtemp(name.data()) == nullptr) {
    return Unavailable("cannot make a temporary folder in {}: {}",
                       parent.string(), ErrnoText(errno));
  }
  return ScratchFolder(name);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  if (!path_.empty()) fs::remove_all(path_, ignored);
}

StatusOr<UniqueFd> OpenUnnamedFile() {
  ASSIGN_OR_RETURN(const ScratchFolder folder, ScratchFolder::Create());
  UniqueFd file(open((folder.path() / "file").c_str(),
                     O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (file.is_open()) return file;
  return Unavailable("cannot make a temporary file: {}", ErrnoText(errno));
}

Status WriteFile(const fs::path& path, std::string_view content) {
  std::error_code ignored;  // Opening the file then fails, and says why.
  fs::create_directories(path.parent_path(), ignored);
  std::ofstream file(path, std::ios::binary);
  file << content;
  file.close();
  if (!file) {
    return Unavailable("cannot write {}: {}", path.string(), ErrnoText(errno));
  }
  return OkStatus();
}

}  // namespace clharvest
