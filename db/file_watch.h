// Notices that an open database's files were deleted, moved or overwritten.
//
// SQLite does not notice: it goes on committing to its write-ahead log, and the
// next process applies that log to whatever file then has the database's name.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "db/connection.h"

namespace clharvest {

// Only the thread that may use the connection may use this.
class FileWatch {
 public:
  // `writer` is in WAL mode, and must outlive this object.
  explicit FileWatch(Connection& writer);

  // Returns whether the database and its log are still the files that were
  // opened, and nothing but SQLite has written to the database.
  bool IsIntact();

  // Call this after IsIntact() has returned false, outside any transaction. It
  // saves the log's rows to the old file if that still exists under any name,
  // and keeps the log from being applied to the file that has taken its place.
  void Abandon();

 private:
  struct Identity {
    dev_t device = 0;
    ino_t inode = 0;

    bool operator==(const Identity&) const = default;
  };
  // Fields of the log's shared index, one of which each checkpoint changes.
  struct Checkpoints {
    uint32_t salt = 0;
    uint32_t frames_begun = 0;
    uint32_t frames_done = 0;

    bool operator==(const Checkpoints&) const = default;
  };

  static std::optional<Identity> IdentityOf(const std::string& path);
  Checkpoints ReadCheckpoints() const;
  std::string DigestOfStart() const;
  bool WasOverwritten();

  Connection& writer_;
  std::string path_;
  std::optional<Identity> database_;
  std::optional<Identity> log_;
  std::optional<Identity> log_index_;
  // The file's state at the last call of IsIntact().
  std::array<int64_t, 3> size_and_time_{};
  std::string start_digest_;
  Checkpoints checkpoints_;
  bool overwritten_ = false;
};

// Renames a log that is left from another file of the same name, as when a
// backup was restored after a crash. Returns whether there was one.
bool SetStrayLogAside(const std::string& path);

}  // namespace clharvest
