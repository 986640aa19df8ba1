#include "base/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <clocale>
#include <filesystem>
#include <memory>
#include <vector>

#include "base/strings.h"
#include "base/text_encoding.h"

namespace clharvest {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

constexpr std::array kCompressionSuffixes = {".gz"sv, ".bz2"sv, ".xz"sv,
                                             ".zst"sv};
constexpr size_t kTarMagicOffset = 257;

bool IsCompressed(std::string_view start) {
  return start.starts_with("\x1F\x8B") ||
         (start.starts_with("BZh") && start.find("1AY&SY") == 4) ||
         start.starts_with("\xFD\x37zXZ") ||
         start.starts_with("\x28\xB5\x2F\xFD");
}

bool IsArchive(std::string_view start) {
  return start.starts_with("PK\x03\x04") || start.starts_with("PK\x05\x06") ||
         (start.size() > kTarMagicOffset &&
          start.substr(kTarMagicOffset).starts_with("ustar") &&
          start.find('\0') != std::string_view::npos);
}

// libarchive converts member names to the thread's locale, and drops a name
// that does not fit it.
class Utf8Locale {
 public:
  Utf8Locale()
      : locale_(newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)),
        previous_(uselocale(locale_)) {}
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() {
    uselocale(previous_);
    if (locale_ != nullptr) freelocale(locale_);
  }

 private:
  locale_t locale_;
  locale_t previous_;
};

// One layer: an archive's members, or a compressed file as its only member.
class Layer {
 public:
  Layer(ByteStream& stream, bool compressed, const Limits& limits)
      : stream_(stream), limits_(limits), compressed_(compressed) {
    if (compressed) {
      archive_read_support_filter_gzip(archive_.get());
      archive_read_support_filter_bzip2(archive_.get());
      archive_read_support_filter_xz(archive_.get());
      archive_read_support_filter_zstd(archive_.get());
      archive_read_support_format_raw(archive_.get());
      archive_read_support_format_empty(archive_.get());
    } else {
      archive_read_support_format_tar(archive_.get());
      archive_read_support_format_zip_streamable(archive_.get());
    }
    opened_ = archive_read_open(archive_.get(), this, nullptr, Read, nullptr) ==
              ARCHIVE_OK;
  }

  // Null at the end.
  StatusOr<archive_entry*> NextEntry() {
    if (!opened_) return Damage();
    const Utf8Locale locale;
    archive_entry* entry = nullptr;
    const int code = archive_read_next_header(archive_.get(), &entry);
    if (code == ARCHIVE_EOF) return nullptr;
    if (code != ARCHIVE_OK && code != ARCHIVE_WARN) return Damage();
    // The entry caches the name as converted under this locale.
    if (archive_entry_pathname(entry) == nullptr) {
      return DataLoss("the archive has a member with an unreadable name");
    }
    return entry;
  }

  // The current entry's content.
  ByteStream Content() {
    return ByteStream([this, total = int64_t{
                                 0}]() mutable -> StatusOr<std::string_view> {
      const la_ssize_t count =
          archive_read_data(archive_.get(), buffer_.data(), buffer_.size());
      if (count < 0) return Damage();
      total += count;
      const std::string_view chunk(buffer_.data(), static_cast<size_t>(count));
      // A compressed archive is no member: its members are bounded one by one.
      if (compressed_ && total == count) holds_archive_ = IsArchive(chunk);
      if (total > limits_.member_bytes && !holds_archive_) {
        return OverLimit(limits_, &Limits::member_bytes, "the unpacked file");
      }
      return chunk;
    });
  }

 private:
  static la_ssize_t Read(archive* reader, void* self, const void** bytes) {
    auto& layer = *static_cast<Layer*>(self);
    const StatusOr<std::string_view> chunk = layer.stream_.Next();
    if (!chunk.ok()) {
      layer.stream_failure_ = chunk.status();
      archive_set_error(reader, EIO, "read failed");
      return -1;
    }
    *bytes = chunk->data();
    return static_cast<la_ssize_t>(chunk->size());
  }

  Status Damage() const {
    if (!stream_failure_.ok()) return stream_failure_;
    const char* cause = archive_error_string(archive_.get());
    return DataLoss(
        "cannot unpack it: {}",
        ToValidUtf8(Trim(cause == nullptr ? "it is cut off" : cause)));
  }

  ByteStream& stream_;
  const Limits& limits_;
  bool compressed_;
  bool holds_archive_ = false;
  bool opened_ = false;
  Status stream_failure_;
  std::vector<char> buffer_ = std::vector<char>(65536);
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(),
                                                       archive_read_free};
};

// A member's path, which cannot leave its archive.
std::string MemberPath(const fs::path& name) {
  return ("/" / fs::path(ReplaceAll(ToValidUtf8(name.string()), "\\", "/")))
      .lexically_normal();
}

class Unpacker {
 public:
  Unpacker(const Limits& limits, const UnpackVisitor& visitor)
      : limits_(limits), visitor_(visitor) {}

  // `depth` counts the archives around `stream`.
  Status Visit(ByteStream& stream, const std::string& path, int64_t depth,
               bool decompressed) {
    const StatusOr<std::string_view> start = stream.Peek(512);
    if (!start.ok()) return Report(path, start.status());
    if (IsArchive(*start)) return VisitArchive(stream, path, depth);
    if (IsCompressed(*start) && !decompressed) {
      return VisitCompressed(stream, path, depth);
    }
    std::string_view name = path;
    for (const std::string_view suffix : kCompressionSuffixes) {
      if (decompressed && name.ends_with(suffix)) {
        name.remove_suffix(suffix.size());
      }
    }
    return visitor_.file({std::string(name), depth > 0, ""}, stream);
  }

 private:
  Status Report(const std::string& path, const Status& problem) {
    if (absl::IsCancelled(problem)) return problem;
    visitor_.problem(path, problem);
    return OkStatus();
  }

  Status VisitCompressed(ByteStream& stream, const std::string& path,
                         int64_t depth) {
    Layer layer(stream, true, limits_);
    const StatusOr<archive_entry*> entry = layer.NextEntry();
    if (!entry.ok()) return Report(path, entry.status());
    ByteStream content =
        *entry == nullptr ? ByteStream::Of("") : layer.Content();
    return Visit(content, path, depth, true);
  }

  Status VisitArchive(ByteStream& stream, const std::string& path,
                      int64_t depth) {
    if (depth > limits_.archive_nesting) {
      return Report(path, OverLimit(limits_, &Limits::archive_nesting,
                                    "the depth of archives in archives"));
    }
    Layer layer(stream, false, limits_);
    while (true) {
      const StatusOr<archive_entry*> entry = layer.NextEntry();
      if (!entry.ok()) return Report(path, entry.status());
      if (*entry == nullptr) return OkStatus();
      const fs::path member = MemberPath(archive_entry_pathname(*entry));
      if (std::any_of(member.begin(), member.end(), [](const fs::path& part) {
            return IsLitter(part.native());
          })) {
        continue;
      }
      const char* hard = archive_entry_hardlink(*entry);
      const char* soft = archive_entry_symlink(*entry);
      if (hard != nullptr || soft != nullptr) {
        const std::string target =
            MemberPath(hard != nullptr ? hard : member.parent_path() / soft);
        ByteStream nothing = ByteStream::Of("");
        RETURN_IF_ERROR(visitor_.file(
            {path + member.string(), true, path + target}, nothing));
      } else if (archive_entry_filetype(*entry) == AE_IFREG) {
        ByteStream content = layer.Content();
        RETURN_IF_ERROR(
            Visit(content, path + member.string(), depth + 1, false));
      }
    }
  }

  const Limits& limits_;
  const UnpackVisitor& visitor_;
};

}  // namespace

Status Unpack(ByteStream& stream, const std::string& name, const Limits& limits,
              const UnpackVisitor& visitor) {
  return Unpacker(limits, visitor).Visit(stream, name, 0, false);
}

bool HasArchiveName(std::string_view path) {
  const std::string suffix = Lowercase(fs::path(path).extension().string());
  return std::ranges::count(kCompressionSuffixes, suffix) > 0 ||
         suffix == ".zip" || suffix == ".tar" || suffix == ".tgz" ||
         suffix == ".tbz2" || suffix == ".txz";
}

bool IsLitter(std::string_view file_name) {
  return file_name.starts_with("._") || file_name == "__MACOSX" ||
         file_name == ".DS_Store" || file_name == "Thumbs.db" ||
         file_name == ".git" || file_name == ".svn" || file_name == ".hg";
}

}  // namespace clharvest
