// The database file. The functions in the other headers of db/ take the
// Connection that Read() or Write() lends. They throw if SQLite fails, and
// those two turn the exception into a status.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "base/io/scratch_folder.h"
#include "base/status.h"
#include "base/threads/idle_pool.h"
#include "base/threads/notice.h"
#include "db/connection.h"
#include "db/file_watch.h"

namespace clharvest {

// Thread-safe. There is one writer; readers neither block it nor wait for it.
class Store {
 public:
  using Body = std::function<Status(Connection&)>;

  // Brings the schema up to date. A newer or foreign database is refused, and
  // left as it is.
  static StatusOr<std::unique_ptr<Store>> Open(const std::string& path,
                                               bool create_if_missing,
                                               const Notice& notice = nullptr);

  // Runs `body` in one transaction, which is on disk when this returns OK and
  // undone otherwise.
  Status Write(const Body& body);

  // Runs `body` on one snapshot.
  Status Read(const Body& body);

  // Runs `body` on a connection of its own, which it may configure as it likes
  // but which cannot write.
  Status ReadApart(const Body& body);

  // Fails, for good, once the file has been deleted, moved or replaced. From
  // then on, Write(), Read() and ReadApart() fail too.
  Status CheckStillThere() const;

 private:
  explicit Store(std::string path) : path_(std::move(path)) {}

  Status Connect(bool create_if_missing, const Notice& notice);
  Status ReadUpgradedCopy(const std::vector<std::string>& scripts);
  std::string Subject() const;
  // The caller holds the writer, outside any transaction.
  void WatchFiles();

  std::string path_;
  // Holds the copy that is read in place of an older file that we cannot write.
  std::optional<ScratchFolder> upgraded_;
  std::string reader_path_ = path_;
  Connection::Mode reader_mode_ = Connection::Mode::kReadOnly;
  std::mutex writer_mutex_;
  // Closed after the readers, so that it folds the WAL back into the file.
  std::unique_ptr<Connection> writer_;
  IdlePool<Connection> readers_;
  std::optional<FileWatch> file_watch_;  // Guarded by writer_mutex_.
  std::atomic<bool> gone_ = false;
  std::jthread watcher_;
};

}  // namespace clharvest
