// Locks between processes that lapse when their holder stops running.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>

#include "base/io/unique_fd.h"
#include "base/status.h"

namespace clharvest {

// A suspended process keeps its file locks, which would block everyone else. So
// each lock here is a range of byte offsets in a file, where an offset stands
// for a wall-clock time, and the holder locks only the next two seconds.
// Nothing is written to the file. Thread-safe.
class LockLease {
 public:
  explicit LockLease(UniqueFd file) : file_(std::move(file)) {}

  // Takes lock `number`, exclusively if `alone` and otherwise shared. Returns
  // false if another lease is in the way. `number` must be below 2^27.
  StatusOr<bool> TryLock(int64_t number, bool alone);
  void Unlock(int64_t number);

  bool Holds(int64_t number);
  bool IsHeldByAnother(int64_t number);

  // Extends the held locks, and must be called several times a second. Once a
  // lock has lapsed, it releases those that were held and always returns false.
  bool Renew();

 private:
  bool Cover(int64_t number, bool alone, int64_t tick);

  UniqueFd file_;
  std::mutex mutex_;
  struct Held {
    bool alone = false;
    int64_t since_tick = 0;
  };
  std::map<int64_t, Held> held_;
  bool lapsed_ = false;
};

}  // namespace clharvest
