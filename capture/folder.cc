#include "capture/folder.h"

#include <fcntl.h>
#include <openssl/sha.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <filesystem>
#include <span>
#include <system_error>

#include "capture/choice.h"
#include "capture/format.h"
#include "capture/layer.h"

namespace clharvest::capture {
namespace {

namespace fs = std::filesystem;

// The application may change its environment, so it is read once.
const fs::path& Root() {
  static const auto* const root = new fs::path(std::getenv(kFolderVariable));
  return *root;
}

std::string RandomName() {
  std::array<char, 16> bytes{};
  if (getrandom(bytes.data(), bytes.size(), 0) < 0)
    throw std::system_error(errno, std::generic_category(), "getrandom");
  return InHex({bytes.data(), bytes.size()});
}

// It is open only briefly, since an application may close all its descriptors.
class PrivateFile {
 public:
  explicit PrivateFile(const fs::path& path)
      : fd_(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)) {
    if (fd_ < 0) Fail(errno);
  }
  PrivateFile(const PrivateFile&) = delete;
  PrivateFile& operator=(const PrivateFile&) = delete;
  ~PrivateFile() { close(fd_); }

  void Write(size_t offset, std::string_view bytes) const {
    // To pass this limit would raise SIGXFSZ in the application.
    if (rlimit most{}; getrlimit(RLIMIT_FSIZE, &most) == 0 &&
                       offset + bytes.size() > most.rlim_cur)
      Fail(EFBIG);
    while (!bytes.empty()) {
      const ssize_t written =
          pwrite(fd_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
      if (written < 0 && errno == EINTR) continue;
      if (written <= 0) Fail(errno);
      offset += static_cast<size_t>(written);
      bytes.remove_prefix(static_cast<size_t>(written));
    }
  }

  std::span<char> Map(size_t offset, size_t bytes) const {
    void* start =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE,
             fd_, static_cast<off_t>(offset));
    if (start == MAP_FAILED) Fail(errno);
    return {static_cast<char*>(start), bytes};
  }

 private:
  [[noreturn]] static void Fail(int error) {
    throw std::system_error(error, std::generic_category(),
                            "cannot write to the capture's folder");
  }

  int fd_;
};

// Lines are copied into a window of the file that is mapped, which takes no
// system call. The window is first written as empty lines, so the disk has room
// for it.
class JournalFile {
 public:
  void Append(std::string_view lines) {
    const std::scoped_lock lock(mutex_);
    if (is_full_) return;
    try {
      if (path_.empty()) Start();
      Put(lines);
    } catch (const std::system_error&) {
      is_full_ = true;
      if (!window_.empty()) kFull.copy(&window_[used_], kFull.size());
    }
  }

 private:
  static constexpr size_t kWindowBytes = 64 << 10;
  // Windows grow with the file, since moving one stalls every thread.
  static constexpr size_t kLargestWindowBytes = 512 << 10;
  static constexpr std::string_view kFull =
      R"({"type":"lost","why":"the journal could not grow, and ends early"})";

  void Start() {
    const std::string id = RandomName();
    path_ = Root() / ("process-" + std::to_string(getpid()) + "-" +
                      id.substr(0, 8) + ".jsonl");
    std::array<char, HOST_NAME_MAX + 1> host{};
    gethostname(host.data(), host.size() - 1);
    const Json first = {{kJournalKey, kFormatVersion},
                        {"id", id},
                        {"host", host.data()},
                        {"program", program_invocation_short_name},
                        {"origin", TheChoice().origin}};
    Put(first.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n");
  }

  void Put(std::string_view lines) {
    const size_t needed = lines.size() + kFull.size() + 1;
    if (used_ + needed > window_.size()) {
      const size_t bytes = std::max((needed / kWindowBytes + 1) * kWindowBytes,
                                    std::min(file_bytes_, kLargestWindowBytes));
      const PrivateFile file(path_);
      file.Write(file_bytes_, std::string(bytes, '\n'));
      const std::span<char> old =
          std::exchange(window_, file.Map(file_bytes_, bytes));
      if (!old.empty()) munmap(old.data(), old.size());
      file_bytes_ += bytes;
      used_ = 0;
    }
    used_ += lines.copy(&window_[used_], lines.size());
  }

  std::mutex mutex_;
  fs::path path_;
  size_t file_bytes_ = 0;
  std::span<char> window_;
  size_t used_ = 0;
  bool is_full_ = false;
};

}  // namespace

void Journal(std::string_view lines) {
  PerProcess<JournalFile>().Append(lines);
}

void JournalEntry(const Json& entry) {
  Journal(entry.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n");
}

void NoteLoss(const char* why) noexcept {
  try {
    JournalEntry({{"type", "lost"}, {"why", why}});
  } catch (const std::exception&) {
    // There is not even memory to say so.
  }
}

std::string InHex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const char byte : bytes)
    text += {kDigits[byte >> 4 & 15], kDigits[byte & 15]};
  return text;
}

// OpenSSL's newer interface would bring all of the library into the layer.
std::string DigestOf(std::string_view content) {
  SHA256_CTX context;
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256_Init(&context);
  SHA256_Update(&context, content.data(), content.size());
  SHA256_Final(digest.data(), &context);
  return InHex({reinterpret_cast<const char*>(digest.data()), digest.size()});
}

bool HasData(const std::string& sha256) {
  return fs::exists(Root() / kDataFolder / sha256);
}

void StoreData(const std::string& sha256, std::string_view content) {
  if (HasData(sha256)) return;
  // No reader takes a file whose name starts with a dot.
  const fs::path partial = Root() / kDataFolder / ("." + RandomName());
  try {
    const PrivateFile file(partial);
    file.Write(0, std::string(kDataMark) + sha256 + "\n");
    file.Write(kDataHeaderBytes, content);
    fs::rename(partial, Root() / kDataFolder / sha256);
  } catch (const std::system_error&) {
    unlink(partial.c_str());
    throw;
  }
}

std::string StoreText(std::string_view content) {
  std::string sha256 = DigestOf(content);
  StoreData(sha256, content);
  return sha256;
}

int64_t StoredBytes() {
  int64_t bytes = 0;
  for (const fs::directory_entry& file :
       fs::directory_iterator(Root() / kDataFolder)) {
    std::error_code renamed;
    const uintmax_t size = file.file_size(renamed);
    if (!renamed) bytes += static_cast<int64_t>(size);
  }
  return bytes;
}

}  // namespace clharvest::capture
