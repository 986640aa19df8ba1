#include "base/process/lock_lease.h"

#include <fcntl.h>

#include <cerrno>
#include <chrono>

namespace clharvest {
namespace {

using Tick = std::chrono::duration<int64_t, std::deci>;

constexpr int64_t kLeaseTicks = 20;
// A lock's range lasts for two centuries.
constexpr int64_t kTicksPerLock = int64_t{1} << 36;

// Containers share no other clock. If it is set, leases lapse, which is safe.
int64_t TickNow() {
  return std::chrono::floor<Tick>(
             std::chrono::system_clock::now().time_since_epoch())
      .count();
}

struct flock RangeOf(int64_t number, int16_t type, int64_t tick,
                     int64_t ticks) {
  return {.l_type = type,
          .l_whence = SEEK_SET,
          .l_start = number * kTicksPerLock + tick,
          .l_len = ticks};
}

void Release(const UniqueFd& file, int64_t number) {
  struct flock range = RangeOf(number, F_UNLCK, 0, kTicksPerLock);
  fcntl(file.get(), F_OFD_SETLK, &range);
}

}  // namespace

StatusOr<bool> LockLease::TryLock(int64_t number, bool alone) {
  const std::scoped_lock lock(mutex_);
  if (Cover(number, alone, TickNow())) return true;
  if (errno == EAGAIN || errno == EACCES || errno == EINTR) return false;
  return Unavailable("cannot lock the machine: {}", ErrnoText(errno));
}

void LockLease::Unlock(int64_t number) {
  const std::scoped_lock lock(mutex_);
  Release(file_, number);
  held_.erase(number);
}

bool LockLease::Holds(int64_t number) {
  const std::scoped_lock lock(mutex_);
  return held_.contains(number);
}

bool LockLease::IsHeldByAnother(int64_t number) {
  struct flock range = RangeOf(number, F_WRLCK, TickNow(), 1);
  return fcntl(file_.get(), F_OFD_GETLK, &range) == 0 &&
         range.l_type != F_UNLCK;
}

bool LockLease::Renew() {
  const std::scoped_lock lock(mutex_);
  const int64_t now = TickNow();
  bool kept = true;
  for (const auto& [number, held] : held_) {
    kept = kept && now >= held.since_tick &&
           now < held.since_tick + kLeaseTicks &&
           (now == held.since_tick || Cover(number, held.alone, now));
  }
  if (!kept) {
    for (const auto& [number, held] : held_) Release(file_, number);
    held_.clear();
    lapsed_ = true;
  }
  return !lapsed_;
}

bool LockLease::Cover(int64_t number, bool alone, int64_t tick) {
  struct flock range =
      RangeOf(number, alone ? F_WRLCK : F_RDLCK, tick, kLeaseTicks);
  if (fcntl(file_.get(), F_OFD_SETLK, &range) != 0) return false;
  held_[number] = {alone, tick};
  return true;
}

}  // namespace clharvest
