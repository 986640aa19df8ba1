#include "cli/commands/import_upload.h"

#include <filesystem>
#include <utility>

#include "base/io/byte_stream.h"
#include "base/io/file_walk.h"
#include "base/io/scratch_folder.h"
#include "base/io/text_encoding.h"
#include "base/strings.h"
#include "cli/output/progress.h"
#include "cli/output/terminal.h"
#include "db/backup.h"

namespace clharvest {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMessageBytes = size_t{1} << 20;

// A database that has a write-ahead log may be in use, and has its newest rows
// there.
StatusOr<ByteStream> OpenSnapshot(const fs::path& database) {
  ASSIGN_OR_RETURN(const ScratchFolder folder, ScratchFolder::Create());
  RETURN_IF_ERROR(WriteSnapshot(database, folder.path() / "copy"));
  return ByteStream::OpenFile(folder.path() / "copy");
}

// Sends files as they are: recognising and unpacking them is the server's work.
class Uploader {
 public:
  Uploader(const Client::SendImport& send, const v1::ImportOptions& options)
      : send_(send) {
    *request_.mutable_options() = options;
  }

  Status SendPath(const std::string& path) {
    if (path == "-") {
      ByteStream input = ByteStream::StandardInput();
      return SendStream(input, "<stdin>", "", false);
    }
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) {
      return WalkFolder(
          path, {[&](const fs::path& file) { return SendFile(file, true); },
                 [&](const fs::path& folder, const Status& why) {
                   Reject(folder, why);
                 }});
    }
    return SendFile(path, false);
  }

  Status Flush() {
    RETURN_IF_ERROR(send_(request_));
    request_.Clear();
    sent_ += std::exchange(held_, 0);
    progress_.Update(static_cast<int64_t>(sent_ >> 20), 0);
    return OkStatus();
  }

  int64_t rejected() const { return rejected_; }

 private:
  Status SendFile(const fs::path& path, bool in_folder) {
    std::error_code ignored;
    const std::string real = fs::is_symlink(path, ignored)
                                 ? fs::weakly_canonical(path, ignored)
                                 : path;
    for (const std::string_view suffix : {"-wal", "-shm"}) {
      // These belong to a database, whose snapshot covers them.
      if (real.ends_with(suffix) &&
          fs::exists(real.substr(0, real.size() - suffix.size()), ignored))
        return OkStatus();
    }
    StatusOr<ByteStream> stream = fs::exists(real + "-wal", ignored)
                                      ? OpenSnapshot(path)
                                      : ByteStream::OpenFile(path);
    if (!stream.ok()) {
      Reject(path, stream.status());
      return OkStatus();
    }
    return SendStream(*stream, path, fs::absolute(path).lexically_normal(),
                      in_folder);
  }

  Status SendStream(ByteStream& stream, const std::string& path,
                    const std::string& full_path, bool in_folder) {
    // The server would not know a file that is named twice from its next part.
    if (path == std::exchange(last_path_, path)) return OkStatus();
    v1::FilePart* part = request_.add_parts();
    part->set_path(ToValidUtf8(path));
    part->set_full_path(ToValidUtf8(full_path));
    part->set_in_folder(in_folder);
    held_ += path.size() + full_path.size();
    while (true) {
      if (held_ >= kMessageBytes) {
        part->set_more(true);
        RETURN_IF_ERROR(Flush());
        part = request_.add_parts();
      }
      const StatusOr<std::string_view> chunk = stream.Next();
      if (!chunk.ok()) {
        // The server rejects a file that is promised more and does not get it.
        part->set_more(true);
        Say(path + ": " + MessageOf(chunk.status()));
      }
      if (!chunk.ok() || chunk->empty()) return OkStatus();
      part->mutable_data()->append(*chunk);
      held_ += chunk->size();
    }
  }

  void Reject(const std::string& path, const Status& why) {
    ++rejected_;
    Say(fmt::format("rejected {}: {}", path, MessageOf(why)));
  }

  const Client::SendImport& send_;
  v1::ImportRequest request_;
  Progress progress_{"MiB"};
  std::string last_path_;
  size_t held_ = 0;
  size_t sent_ = 0;
  int64_t rejected_ = 0;
};

}  // namespace

StatusOr<v1::ImportResponse> ImportPaths(
    const Invocation& call, const v1::ImportOptions& options,
    const std::vector<std::string>& paths) {
  int64_t unreadable = 0;
  const auto upload = [&](const Client::SendImport& send) {
    Uploader uploader(send, options);
    for (const std::string& path : paths) {
      RETURN_IF_ERROR(uploader.SendPath(path));
    }
    unreadable = uploader.rejected();
    return uploader.Flush();
  };
  // Winding down lets the importer delete its copies of databases.
  ASSIGN_OR_RETURN(v1::ImportResponse response,
                   call.client.Import(upload, call.signals.StopOnSignal()));
  response.set_rejected_files(response.rejected_files() + unreadable);
  return response;
}

void PrintNotices(const v1::ImportResponse& response) {
  for (const v1::ImportNotice& notice : response.notices()) {
    const std::string place =
        notice.line() == 0 ? notice.path()
                           : fmt::format("{}:{}", notice.path(), notice.line());
    const std::string kind =
        notice.kind() == v1::ImportNotice::PROBLEM
            ? ""
            : Lowercase(v1::ImportNotice::Kind_Name(notice.kind())) + " ";
    Say(fmt::format("{}: {}", Trim(kind + place), notice.message()));
  }
}

}  // namespace clharvest
