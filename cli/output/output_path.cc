#include "cli/output/output_path.h"

#include <filesystem>

#include "base/io/byte_stream.h"
#include "model/sources/reach.h"

namespace clharvest {
namespace {

bool IsSqliteFile(const std::string& path) {
  constexpr std::string_view kSignature = "SQLite format 3";
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return false;
  StatusOr<ByteStream> file = ByteStream::OpenFile(path);
  return file.ok() && file->Peek(kSignature.size()).value_or("") == kSignature;
}

}  // namespace

void OutputFile::Append(const std::string& piece) {
  if (status_.ok() && !out_.is_open()) status_ = CheckOutputPath(path_);
  if (!status_.ok()) return;
  if (!out_.is_open()) out_.open(path_, std::ios::binary);
  out_ << piece << std::flush;
  if (!out_)
    status_ = Unavailable("cannot write {}: {}", path_, ErrnoText(errno));
}

Status CheckOutputPath(const std::string& path) {
  std::error_code absent;
  const std::string real = std::filesystem::weakly_canonical(path, absent);
  if (HasSourceOrHeaderName(real) &&
      std::filesystem::is_regular_file(real, absent))
    return InvalidArgument(
        "{} is a source, which is never replaced; name another file", path);
  for (const std::string_view suffix : {"", "-wal", "-shm", "-journal"}) {
    if (real.ends_with(suffix) &&
        IsSqliteFile(real.substr(0, real.size() - suffix.size()))) {
      return InvalidArgument(
          "{} is {}a database, which is never replaced; name another file",
          path, suffix.empty() ? "" : "a part of ");
    }
  }
  return OkStatus();
}

}  // namespace clharvest
