#include "base/io/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <clocale>
#include <filesystem>
#include <memory>
#include <vector>

#include "base/io/scratch_folder.h"
#include "base/io/text_encoding.h"
#include "base/strings.h"

namespace clharvest {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

constexpr std::array kCompressionSuffixes = {".gz"sv, ".bz2"sv, ".xz"sv,
                                             ".zst"sv};
constexpr size_t kBlockBytes = 65536;
// Enough for libarchive to recognise a tar or zip file.
constexpr size_t kProbeBytes = 1024;

using ArchiveReader = std::unique_ptr<archive, int (*)(archive*)>;
// One of libarchive's archive_read_support_format functions.
using ArchiveFormat = int (*)(archive*);

bool HasFormat(std::string_view start, ArchiveFormat format) {
  const ArchiveReader probe(archive_read_new(), archive_read_free);
  format(probe.get());
  return archive_read_open_memory(probe.get(), start.data(), start.size()) ==
         ARCHIVE_OK;
}

int SupportCompressedFile(archive* reader) {
  archive_read_support_filter_gzip(reader);
  archive_read_support_filter_bzip2(reader);
  archive_read_support_filter_xz(reader);
  archive_read_support_filter_zstd(reader);
  archive_read_support_format_empty(reader);
  return archive_read_support_format_raw(reader);
}

// `stream`, which fails once it has given more than the limit member-bytes.
ByteStream WithinMemberBytes(ByteStream& stream, const Limits& limits) {
  return ByteStream(
      [&, total = int64_t{0}]() mutable -> StatusOr<std::string_view> {
        ASSIGN_OR_RETURN(const std::string_view chunk, stream.Next());
        total += std::ssize(chunk);
        if (total <= limits.member_bytes) return chunk;
        return OverLimit(limits, &Limits::member_bytes, "the unpacked file");
      });
}

StatusOr<UniqueFd> CopyToUnnamedFile(ByteStream stream) {
  ASSIGN_OR_RETURN(UniqueFd file, OpenUnnamedFile());
  for (off_t offset = 0;;) {
    ASSIGN_OR_RETURN(const std::string_view chunk, stream.Next());
    if (chunk.empty()) return file;
    errno = ENOSPC;  // What a short write means.
    if (pwrite(file.get(), chunk.data(), chunk.size(), offset) !=
        std::ssize(chunk))
      return ResourceExhausted("cannot copy it to a temporary file: {}",
                               ErrnoText(errno));
    offset += std::ssize(chunk);
  }
}

// libarchive converts member names to the thread's locale, and drops a name
// that does not fit it.
class Utf8Locale {
 public:
  Utf8Locale() : previous_(uselocale(Loaded())) {}
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() { uselocale(previous_); }

 private:
  // Loading it takes longer than reading a small file.
  static locale_t Loaded() {
    static auto* const locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return locale;
  }

  locale_t previous_;
};

// One layer: an archive's members, or a file, compressed or not, as its only
// member.
class Layer {
 public:
  Layer(ByteStream& stream, ArchiveFormat format) : stream_(&stream) {
    format(archive_.get());
    opened_ = archive_read_open(archive_.get(), this, nullptr, Read, nullptr) ==
              ARCHIVE_OK;
  }

  // Only the directory at a zip file's end says which members are links.
  explicit Layer(const UniqueFd& zip_file) {
    archive_read_support_format_zip_seekable(archive_.get());
    opened_ = archive_read_open_fd(archive_.get(), zip_file.get(),
                                   kBlockBytes) == ARCHIVE_OK;
    if (!opened_) stream_failure_ = DataLoss("cannot unpack it: it is cut off");
  }

  // The last filter only passes bytes on.
  bool IsCompressed() const { return archive_filter_count(archive_.get()) > 1; }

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
    return ByteStream([this]() -> StatusOr<std::string_view> {
      const la_ssize_t count =
          archive_read_data(archive_.get(), buffer_.data(), buffer_.size());
      if (count < 0) return Damage();
      return std::string_view(buffer_.data(), static_cast<size_t>(count));
    });
  }

 private:
  static la_ssize_t Read(archive* reader, void* self, const void** bytes) {
    auto& layer = *static_cast<Layer*>(self);
    const StatusOr<std::string_view> chunk = layer.stream_->Next();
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

  ByteStream* stream_ = nullptr;
  bool opened_ = false;
  Status stream_failure_;
  std::vector<char> buffer_ = std::vector<char>(kBlockBytes);
  ArchiveReader archive_{archive_read_new(), archive_read_free};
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
  Status Visit(ByteStream& stream, const std::string& path, int64_t depth) {
    Layer file(stream, SupportCompressedFile);
    const StatusOr<archive_entry*> entry = file.NextEntry();
    if (!entry.ok()) return Report(path, entry.status());
    ByteStream content =
        *entry == nullptr ? ByteStream::Of("") : file.Content();
    const StatusOr<std::string_view> start = content.Peek(kProbeBytes);
    if (!start.ok()) return Report(path, start.status());
    if (HasFormat(*start, archive_read_support_format_tar)) {
      Layer tar(content, archive_read_support_format_tar);
      return VisitMembers(tar, path, depth);
    }
    if (HasFormat(*start, archive_read_support_format_zip_streamable)) {
      const StatusOr<UniqueFd> copy =
          CopyToUnnamedFile(WithinMemberBytes(content, limits_));
      if (!copy.ok()) return Report(path, copy.status());
      Layer zip(*copy);
      return VisitMembers(zip, path, depth);
    }
    std::string_view name = path;
    for (const std::string_view suffix : kCompressionSuffixes) {
      if (file.IsCompressed() && name.ends_with(suffix))
        name.remove_suffix(suffix.size());
    }
    ByteStream bounded = WithinMemberBytes(content, limits_);
    return visitor_.file({std::string(name), depth > 0, ""},
                         file.IsCompressed() || depth > 0 ? bounded : content);
  }

 private:
  Status Report(const std::string& path, const Status& problem) {
    if (absl::IsCancelled(problem)) return problem;
    visitor_.problem(path, problem);
    return OkStatus();
  }

  Status VisitMembers(Layer& layer, const std::string& path, int64_t depth) {
    if (depth > limits_.archive_nesting) {
      return Report(path, OverLimit(limits_, &Limits::archive_nesting,
                                    "the depth of archives in archives"));
    }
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
        RETURN_IF_ERROR(Visit(content, path + member.string(), depth + 1));
      }
    }
  }

  const Limits& limits_;
  const UnpackVisitor& visitor_;
};

}  // namespace

Status Unpack(ByteStream& stream, const std::string& name, const Limits& limits,
              const UnpackVisitor& visitor) {
  return Unpacker(limits, visitor).Visit(stream, name, 0);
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
