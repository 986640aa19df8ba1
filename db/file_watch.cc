#include "db/file_watch.h"

#include <sqlite3.h>
#include <sys/stat.h>

#include <filesystem>
#include <memory>
#include <tuple>

#include "base/digest.h"

namespace clharvest {
namespace {

namespace fs = std::filesystem;

// The header, the root page of every table and the counters of ids lie here.
constexpr int kWatchedBytes = 512 << 10;

// The first region of the log's index, and places in it, in 32-bit words.
// SQLite documents these in "WAL-mode File Format".
constexpr int kIndexRegionBytes = 32768;
constexpr size_t kSaltWord = 8;
constexpr size_t kBackfillWord = 24;
constexpr size_t kBackfillAttemptedWord = 32;

// The header's byte that is 1 for a rollback journal and 2 for a log.
constexpr int kJournalKindByte = 18;

// Closing a descriptor of our own would drop the locks that SQLite holds on the
// file, so its handle does the reading.
sqlite3_file& FileOf(const Connection& connection) {
  sqlite3_file* file = nullptr;
  sqlite3_file_control(connection.handle(), "main", SQLITE_FCNTL_FILE_POINTER,
                       &file);
  return *file;
}

// With zeros beyond the file's end.
std::string ReadStart(const Connection& connection, int bytes) {
  std::string start(static_cast<size_t>(bytes), '\0');
  sqlite3_file& file = FileOf(connection);
  file.pMethods->xRead(&file, start.data(), bytes, 0);
  return start;
}

// It is kept, since it may hold the only copy of some rows.
void SetLogAside(const std::string& path) {
  std::error_code gone;
  fs::remove(path + "-shm", gone);
  if (fs::file_size(path + "-wal", gone) == 0) fs::remove(path + "-wal", gone);
  fs::rename(path + "-wal", path + "-wal.old", gone);
}

bool ChangedAfterItsLog(const std::string& path) {
  struct stat file {};
  struct stat log {};
  return stat(path.c_str(), &file) == 0 &&
         stat((path + "-wal").c_str(), &log) == 0 && log.st_size > 0 &&
         std::tie(file.st_ctim.tv_sec, file.st_ctim.tv_nsec) >=
             std::tie(log.st_mtim.tv_sec, log.st_mtim.tv_nsec);
}

// Returns SQLITE_OK or SQLITE_CORRUPT, unless the check cannot be made.
int CheckPages(sqlite3* database) {
  int finding = SQLITE_OK;
  const auto on_row = [](void* found, int /*columns*/, char** texts,
                         char** /*names*/) {
    if (std::string_view(texts[0]) != "ok")
      *static_cast<int*>(found) = SQLITE_CORRUPT;
    return 0;
  };
  const int code = sqlite3_exec(database, "PRAGMA quick_check(1)", on_row,
                                &finding, nullptr);
  return code == SQLITE_OK ? finding : code & 0xFF;
}

// False if another process has the database open.
bool IsCorruptWithItsLog(const std::string& path) {
  sqlite3* database = nullptr;
  sqlite3_open_v2(path.c_str(), &database, SQLITE_OPEN_READWRITE, nullptr);
  const std::unique_ptr<sqlite3, int (*)(sqlite3*)> owner(database,
                                                          sqlite3_close);
  sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  sqlite3_exec(database, "PRAGMA locking_mode = EXCLUSIVE", nullptr, nullptr,
               nullptr);
  return CheckPages(database) == SQLITE_CORRUPT;
}

}  // namespace

FileWatch::FileWatch(Connection& writer)
    : writer_(writer), path_(sqlite3_db_filename(writer.handle(), "main")) {
  // The first read opens the log.
  writer.SelectInteger("PRAGMA user_version");
  database_ = IdentityOf(path_);
  log_ = IdentityOf(path_ + "-wal");
  log_index_ = IdentityOf(path_ + "-shm");
  WasOverwritten();
}

bool FileWatch::IsIntact() {
  if (IdentityOf(path_) != database_) return false;
  overwritten_ = overwritten_ || WasOverwritten();
  return !overwritten_ && IdentityOf(path_ + "-wal") == log_ &&
         IdentityOf(path_ + "-shm") == log_index_;
}

void FileWatch::Abandon() {
  sqlite3* database = writer_.handle();
  sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  // A long reader must not keep the log beside the wrong file.
  sqlite3_busy_timeout(database, 100);
  // Without the shared index, another process may be writing to the same log,
  // which our checkpoint would empty. The log is whole, and stays for the next.
  if (IdentityOf(path_) == database_ && !overwritten_ &&
      IdentityOf(path_ + "-wal") == log_)
    return;
  if (!overwritten_)
    sqlite3_wal_checkpoint_v2(database, "main", SQLITE_CHECKPOINT_TRUNCATE,
                              nullptr, nullptr);
  if (IdentityOf(path_ + "-wal") == log_) SetLogAside(path_);
}

std::optional<FileWatch::Identity> FileWatch::IdentityOf(
    const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return Identity{status.st_dev, status.st_ino};
}

FileWatch::Checkpoints FileWatch::ReadCheckpoints() const {
  sqlite3_file& file = FileOf(writer_);
  volatile void* region = nullptr;
  file.pMethods->xShmMap(&file, 0, kIndexRegionBytes, 0, &region);
  if (region == nullptr) return {};
  const auto* words = static_cast<volatile uint32_t*>(region);
  return {words[kSaltWord], words[kBackfillAttemptedWord],
          words[kBackfillWord]};
}

std::string FileWatch::DigestOfStart() const {
  return Sha256(ReadStart(writer_, kWatchedBytes));
}

// Only a checkpoint, by any process, writes to a database in WAL mode. So the
// content may differ between two looks only if one ran from the start of the
// first look to the end of the second.
bool FileWatch::WasOverwritten() {
  const Checkpoints before = ReadCheckpoints();
  struct stat status {};
  stat(path_.c_str(), &status);
  const std::array<int64_t, 3> size_and_time = {
      status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
  // File times are coarse, so a checkpoint may leave them as they were.
  if (size_and_time == size_and_time_ && before == checkpoints_) return false;
  const std::string digest = DigestOfStart();
  const bool changed = !start_digest_.empty() && digest != start_digest_;
  const bool checkpointed =
      ReadCheckpoints() != checkpoints_ ||
      checkpoints_.frames_begun != checkpoints_.frames_done;
  size_and_time_ = size_and_time;
  start_digest_ = digest;
  checkpoints_ = before;
  return changed && !checkpointed;
}

// Nothing in a log says which file it belongs to. It is another's if this one
// is not in WAL mode, as a new backup is not, or is sound only without it.
bool SetStrayLogAside(const std::string& path) {
  // In this order, since a process that turns the log on changes the header
  // first.
  const std::string real = fs::weakly_canonical(path);
  if (!fs::exists(real + "-wal")) return false;
  const Connection without_log(real, Connection::Mode::kImmutable);
  const bool stray = ReadStart(without_log, kJournalKindByte + 1).back() == 1 ||
                     (ChangedAfterItsLog(real) && IsCorruptWithItsLog(real) &&
                      CheckPages(without_log.handle()) == SQLITE_OK);
  if (stray) SetLogAside(real);
  return stray;
}

}  // namespace clharvest
