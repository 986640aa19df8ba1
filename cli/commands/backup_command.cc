#include <fcntl.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "base/io/unique_fd.h"
#include "base/strings.h"
#include "cli/commands/commands.h"
#include "cli/flags/flag_groups.h"
#include "cli/output/output_path.h"
#include "cli/output/terminal.h"

namespace clharvest {
namespace {

struct BackupOptions {
  std::string output;
};

namespace fs = std::filesystem;

Status CannotWrite(const std::string& path) {
  return Unavailable("cannot write {}: {}", path, ErrnoText(errno));
}

Status ReceiveBackup(const Invocation& call, const std::string& path,
                     const UniqueFd& file) {
  Status written;
  const auto append = [&](const v1::BackupPiece& piece) {
    const std::string& bytes = piece.content();
    errno = ENOSPC;  // What a short write means.
    if (written.ok() &&
        write(file.get(), bytes.data(), bytes.size()) != std::ssize(bytes))
      written = CannotWrite(path);
  };
  RETURN_IF_ERROR(call.client.Backup(append, call.signals.StopOnSignal()));
  RETURN_IF_ERROR(written);
  return fsync(file.get()) == 0 ? OkStatus() : CannotWrite(path);
}

void BackupFlags(const Flags& flags, Options& /*options*/, BackupOptions& own) {
  flags.Path("file", "FILE", "A new file for the copy", own.output).Required();
}

StatusOr<ExitCode> BackupCommand(const Invocation& call,
                                 const BackupOptions& own) {
  const std::string& path = own.output;
  RETURN_IF_ERROR(CheckOutputPath(path));
  std::error_code ignored;
  if (fs::exists(fs::symlink_status(path, ignored)))
    return InvalidArgument("{} exists; name a new file", path);
  // The file is private, and gets its name only once it is whole.
  std::string part = path + ".part-XXXXXX";
  const UniqueFd file(mkostemp(part.data(), O_CLOEXEC));
  if (!file.is_open()) return CannotWrite(path);
  Status status = ReceiveBackup(call, path, file);
  if (status.ok() && std::rename(part.c_str(), path.c_str()) != 0)
    status = CannotWrite(path);
  if (!status.ok()) {
    fs::remove(part, ignored);
    return status;
  }
  Say(fmt::format("Wrote {} ({}).", path,
                  ReadableBytes(static_cast<int64_t>(fs::file_size(path)))));
  return kDone;
}

}  // namespace

CliCommand DeclareBackup(const Flags& flags, Options& options) {
  return WithOwnOptions(flags, options, BackupFlags, BackupCommand);
}

}  // namespace clharvest
