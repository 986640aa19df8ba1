#include "base/process/machine.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>

#include "base/digest.h"
#include "base/process/lock_lease.h"
#include "base/process/running_clock.h"
#include "base/threads/pause.h"

namespace clharvest {
namespace {

// A blocking call could not be cancelled.
constexpr std::chrono::milliseconds kPollInterval(2);
constexpr std::chrono::milliseconds kRenewEvery(200);
// Another job's builds and timed runs seldom take longer.
constexpr Seconds kSilentWait(5);

// Work that goes on after a suspension, without its locks, shares this one.
constexpr int64_t kIntrusionLock = 0;
// The lock of the machine or of a device has a gate, at the number below it.
// Whoever waits holds the gate, so that a stream of others cannot starve them.
constexpr int64_t kMachineLock = 2;

int64_t DeviceLock(const std::string& device) {
  return kMachineLock +
         2 * (1 + std::stol(Sha256(device).substr(0, 6), nullptr, 16));
}

std::string LockFile() {
  const char* chosen = std::getenv("CLHARVEST_LOCK_FILE");
  // Not $TMPDIR, which differs between users and between jobs.
  return chosen == nullptr || *chosen == '\0' ? "/tmp/.clharvest.lock" : chosen;
}

StatusOr<UniqueFd> OpenLockFile() {
  const std::string path = LockFile();
  constexpr int kFlags = O_RDWR | O_CLOEXEC | O_NOFOLLOW;
  UniqueFd file(open(path.c_str(), kFlags | O_CREAT | O_EXCL, 0666));
  // Every user must be able to lock it. Nothing is ever written to it.
  if (file.is_open()) fchmod(file.get(), 0666);
  if (!file.is_open() && errno == EEXIST)
    file = UniqueFd(open(path.c_str(), kFlags));
  if (file.is_open()) return file;
  return Unavailable(
      "cannot open {}, which keeps timed runs apart: {}; $CLHARVEST_LOCK_FILE "
      "can name another",
      path, ErrnoText(errno));
}

}  // namespace

// The locks of one pass.
class Machine::Holder {
 public:
  explicit Holder(UniqueFd file) : lease_(std::move(file)) {}

  LockLease& lease() { return lease_; }

  // Returns whether the pass is intact.
  bool Renew() {
    if (!lease_.Renew()) {
      lease_.TryLock(kIntrusionLock, false).IgnoreError();
      return false;
    }
    if (lease_.IsHeldByAnother(kIntrusionLock)) disturbed_ = true;
    return !disturbed_;
  }

 private:
  LockLease lease_;
  std::atomic<bool> disturbed_ = false;
};

// One thread's wait for the locks of a pass. Its steps fail with ABORTED if a
// suspension has cost it those that it had.
class Machine::Wait {
 public:
  Wait(Machine& machine, const std::stop_token& stop)
      : machine_(machine), stop_(stop) {}

  Status ForAll(LockLease& lease, bool alone, const std::string& device) {
    if (!device.empty())
      RETURN_IF_ERROR(ForLock(lease, DeviceLock(device), alone));
    RETURN_IF_ERROR(ForLock(lease, kMachineLock, alone && device.empty()));
    return Until(lease, kIntrusionLock, [&] {
      return !alone || !lease.IsHeldByAnother(kIntrusionLock);
    });
  }

 private:
  Status ForLock(LockLease& lease, int64_t lock, bool alone) {
    RETURN_IF_ERROR(
        Until(lease, lock, [&] { return lease.TryLock(lock - 1, true); }));
    RETURN_IF_ERROR(
        Until(lease, lock, [&] { return lease.TryLock(lock, alone); }));
    lease.Unlock(lock - 1);
    return OkStatus();
  }

  Status Until(LockLease& lease, int64_t lock,
               const std::function<StatusOr<bool>()>& attempt) {
    while (true) {
      ASSIGN_OR_RETURN(const bool done, attempt());
      if (!lease.Renew()) return absl::AbortedError("a lock has lapsed");
      if (done) return OkStatus();
      if (stop_.stop_requested()) return Cancelled("the work was cancelled");
      std::this_thread::sleep_for(kPollInterval);
      // The work of our own process is bounded by its timeouts.
      if (std::ranges::any_of(machine_.Holders(), [&](const auto& holder) {
            return holder->lease().Holds(lock);
          }))
        clock_ = {};
      RETURN_IF_ERROR(Complain(clock_.Tick()));
    }
  }

  Status Complain(Seconds waited) const {
    if (waited > Seconds(machine_.limits_.lock_seconds)) {
      return ResourceExhausted(
          "{}; $CLHARVEST_LOCK_FILE can name another lock, but that process "
          "may then disturb timed runs",
          MessageOf(OverLimit(
              machine_.limits_, &Limits::lock_seconds,
              "the wait for another process that holds the timing lock " +
                  LockFile())));
    }
    if (waited > kSilentWait) {
      machine_.notice_(fmt::format(
          "Waiting for up to {} s: another process holds the timing lock {}.",
          machine_.limits_.lock_seconds, LockFile()));
    }
    return OkStatus();
  }

  Machine& machine_;
  const std::stop_token& stop_;
  RunningClock clock_;
};

bool Machine::Pass::IsIntact() const { return holder->Renew(); }

Machine::Machine(const Limits& limits, Notice notice)
    : limits_(limits),
      notice_(std::move(notice)),
      renewer_([this](const std::stop_token& stop) {
        while (Pause(kRenewEvery, stop)) {
          for (const std::shared_ptr<Holder>& holder : Holders())
            holder->Renew();
        }
      }) {}

StatusOr<Machine::Pass> Machine::Share(const std::stop_token& stop,
                                       const std::string& device) {
  return Enter(false, device, stop);
}

StatusOr<Machine::Pass> Machine::Own(const std::stop_token& stop,
                                     const std::string& device) {
  return Enter(true, device, stop);
}

StatusOr<Machine::Pass> Machine::Enter(bool alone, const std::string& device,
                                       const std::stop_token& stop) {
  Pass pass;
  ASSIGN_OR_RETURN(pass.inside, alone && device.empty()
                                    ? turnstile_.EnterAlone(stop)
                                    : turnstile_.Enter(stop));
  Wait wait(*this, stop);
  Status locked;
  do {
    ASSIGN_OR_RETURN(UniqueFd file, OpenLockFile());
    pass.holder = std::make_shared<Holder>(std::move(file));
    locked = wait.ForAll(pass.holder->lease(), alone, device);
  } while (absl::IsAborted(locked));
  RETURN_IF_ERROR(locked);
  const std::scoped_lock lock(mutex_);
  holders_.push_back(pass.holder);
  return pass;
}

std::vector<std::shared_ptr<Machine::Holder>> Machine::Holders() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(holders_, std::mem_fn(&std::weak_ptr<Holder>::expired));
  std::vector<std::shared_ptr<Holder>> living;
  for (const std::weak_ptr<Holder>& entry : holders_) {
    if (auto holder = entry.lock()) living.push_back(std::move(holder));
  }
  return living;
}

}  // namespace clharvest
