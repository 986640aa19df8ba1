#include "db/store.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <thread>

#include "base/io/unique_fd.h"
#include "base/threads/pause.h"
#include "db/schema/migrations.h"

namespace clharvest {
namespace {

namespace fs = std::filesystem;

// Less than another process takes to start, open a file that was put in the
// database's place, and find our log beside it.
constexpr std::chrono::milliseconds kWatchInterval(10);

// Looks at the file without locking it or making files beside it. Only a clear
// refusal counts: the file may be in the middle of another process's write.
Status RefuseAtAGlance(const std::string& path, int64_t latest) {
  Status refusal;
  CatchDatabaseErrors(path, [&] {
    Connection glance(path, Connection::Mode::kImmutable);
    refusal = SchemaVersion(glance, latest).status();
    return OkStatus();
  }).IgnoreError();
  return refusal;
}

// SQLite does not wait for this lock, so processes that start together must.
void UseWriteAheadLog(Connection& connection) {
  const char* const pragma = "PRAGMA journal_mode = WAL";
  for (int tries = 0; tries < 500; ++tries) {
    if (sqlite3_exec(connection.handle(), pragma, nullptr, nullptr, nullptr) !=
        SQLITE_BUSY) {
      break;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  connection.Execute(pragma);
}

void CheckpointOnClose(Connection& connection, bool checkpoint) {
  sqlite3_db_config(connection.handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE,
                    checkpoint ? 0 : 1, nullptr);
}

}  // namespace

StatusOr<std::unique_ptr<Store>> Store::Open(const std::string& path,
                                             bool create_if_missing,
                                             const Notice& notice) {
  std::unique_ptr<Store> store(new Store(path));
  RETURN_IF_ERROR(CatchDatabaseErrors(store->Subject(), [&] {
    const Status status = store->Connect(create_if_missing, notice);
    return status.ok() ? status : Annotate(status, store->Subject());
  }));
  return store;
}

Status Store::Connect(bool create_if_missing, const Notice& notice) {
  if (path_.empty()) return InvalidArgument("its name is empty");
  if (fs::is_directory(path_)) return FailedPrecondition("it is a folder");
  const fs::path folder =
      fs::weakly_canonical(fs::absolute(path_)).parent_path();
  const bool exists = fs::exists(path_);
  if (!create_if_missing && (!exists || fs::is_empty(path_))) {
    return NotFound("it {}; `clharvest add` makes one",
                    exists ? "is empty" : "does not exist");
  }
  if (!fs::is_directory(folder)) {
    return NotFound("the folder {} does not exist", folder.string());
  }
  const std::vector<std::string> scripts = SchemaScripts();
  const auto latest = static_cast<int64_t>(scripts.size());
  RETURN_IF_ERROR(RefuseAtAGlance(path_, latest));

  if (exists && SetStrayLogAside(path_) && notice) {
    notice(fmt::format(
        "The log beside the {} was another file's, and is now {}-wal.old.",
        Subject(), path_));
  }
  // SQLite would make the file readable by everyone.
  if (!exists &&
      !UniqueFd(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600))
           .is_open())
    return FailedPrecondition("cannot create it: {}", ErrnoText(errno));
  // In a folder that we cannot write to, SQLite cannot make the WAL's index.
  if (exists && access(folder.c_str(), W_OK) != 0 &&
      !fs::exists(path_ + "-wal"))
    reader_mode_ = Connection::Mode::kImmutable;
  writer_ = std::make_unique<Connection>(
      path_, reader_mode_ == Connection::Mode::kImmutable
                 ? reader_mode_
                 : Connection::Mode::kExisting);
  writer_->OnLongWait([notice, subject = Subject()] {
    if (notice)
      notice("Waiting for up to a minute: another process has locked the " +
             subject + ".");
  });
  if (sqlite3_db_readonly(writer_->handle(), "main") != 0) {
    ASSIGN_OR_RETURN(const int64_t version, SchemaVersion(*writer_, latest));
    return version == latest ? OkStatus() : ReadUpgradedCopy(scripts);
  }
  // What makes the database newer or foreign may lie only in its WAL.
  CheckpointOnClose(*writer_, false);
  RETURN_IF_ERROR(Migrate(*writer_, scripts));
  CheckpointOnClose(*writer_, true);
  UseWriteAheadLog(*writer_);
  // Digests scatter writes over their indices, so the writer gets 48 MiB of
  // cache and folds the log back in only when it has that much.
  writer_->ExecuteScript(
      "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; "
      "PRAGMA cache_size = -49152; PRAGMA wal_autocheckpoint = 12288");
  file_watch_.emplace(*writer_);
  watcher_ = std::jthread([this](const std::stop_token& stop) {
    while (Pause(kWatchInterval, stop)) {
      // A write that is under way looks for itself.
      const std::unique_lock lock(writer_mutex_, std::try_to_lock);
      if (lock.owns_lock()) WatchFiles();
    }
    // Closing would fold the log into whatever the file has become.
    const std::scoped_lock lock(writer_mutex_);
    WatchFiles();
  });
  return OkStatus();
}

Status Store::ReadUpgradedCopy(const std::vector<std::string>& scripts) {
  ASSIGN_OR_RETURN(ScratchFolder folder, ScratchFolder::Create());
  reader_path_ = upgraded_.emplace(std::move(folder)).path() / "upgraded.db";
  writer_->Execute("VACUUM INTO ?", {reader_path_});
  Connection copy(reader_path_, Connection::Mode::kExisting);
  RETURN_IF_ERROR(Migrate(copy, scripts));
  writer_ = std::make_unique<Connection>(reader_path_, reader_mode_);
  return OkStatus();
}

void Store::WatchFiles() {
  if (gone_ || !file_watch_ || file_watch_->IsIntact()) return;
  gone_ = true;
  file_watch_->Abandon();
}

Status Store::CheckStillThere() const {
  if (!gone_) return OkStatus();
  return FailedPrecondition(
      "{} was deleted, moved or replaced while it was open, so nothing more is "
      "stored; start again to use the file that is there now",
      Subject());
}

Status Store::Write(const Body& body) {
  const std::scoped_lock lock(writer_mutex_);
  WatchFiles();
  RETURN_IF_ERROR(CheckStillThere());
  const Status status = CatchDatabaseErrors(Subject(), [&] {
    return writer_->InTransaction("BEGIN IMMEDIATE", [&] {
      RETURN_IF_ERROR(body(*writer_));
      // A commit may start a checkpoint, which would write to the file.
      return !file_watch_ || file_watch_->IsIntact()
                 ? OkStatus()
                 : Unavailable("{} changed during a write", Subject());
    });
  });
  WatchFiles();
  RETURN_IF_ERROR(CheckStillThere());
  return status;
}

Status Store::Read(const Body& body) {
  RETURN_IF_ERROR(CheckStillThere());
  return CatchDatabaseErrors(Subject(), [&] {
    std::unique_ptr<Connection> reader = readers_.Take();
    if (reader == nullptr) {
      reader = std::make_unique<Connection>(reader_path_, reader_mode_);
    }
    Status status =
        reader->InTransaction("BEGIN", [&] { return body(*reader); });
    readers_.Return(std::move(reader));
    return status;
  });
}

Status Store::ReadApart(const Body& body) {
  RETURN_IF_ERROR(CheckStillThere());
  return CatchDatabaseErrors(Subject(), [&] {
    Connection reader(reader_path_, reader_mode_);
    return body(reader);
  });
}

std::string Store::Subject() const { return "database '" + path_ + "'"; }

}  // namespace clharvest
