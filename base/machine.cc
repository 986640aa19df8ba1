#include "base/machine.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>
#include <thread>

#include "base/digest.h"

namespace clharvest {
namespace {

constexpr std::chrono::milliseconds kPollInterval(2);

StatusOr<UniqueFd> OpenLockFile() {
  const char* chosen = std::getenv("CLHARVEST_LOCK_FILE");
  // Not $TMPDIR, which differs between users and between jobs.
  const char* path =
      chosen == nullptr || *chosen == '\0' ? "/tmp/.clharvest.lock" : chosen;
  constexpr int kFlags = O_RDWR | O_CLOEXEC | O_NOFOLLOW;
  UniqueFd file(open(path, kFlags | O_CREAT | O_EXCL, 0666));
  // Every user must be able to lock it. Nothing is ever written to it.
  if (file.is_open()) fchmod(file.get(), 0666);
  if (!file.is_open() && errno == EEXIST) file = UniqueFd(open(path, kFlags));
  if (file.is_open()) return file;
  return Unavailable(
      "cannot open {}, which keeps timed runs apart: {}; $CLHARVEST_LOCK_FILE "
      "can name another",
      path, ErrnoText(errno));
}

// A blocking call could not be cancelled.
Status SetLock(const UniqueFd& file, off_t byte, int16_t type,
               const std::stop_token& stop) {
  struct flock lock = {
      .l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  while (fcntl(file.get(), F_OFD_SETLK, &lock) != 0) {
    if (errno != EAGAIN && errno != EACCES && errno != EINTR) {
      return Unavailable("cannot lock the machine: {}", ErrnoText(errno));
    }
    if (stop.stop_requested()) return Cancelled("the work was cancelled");
    std::this_thread::sleep_for(kPollInterval);
  }
  return OkStatus();
}

// Each lock has a gate before it. Whoever waits holds the gate, so that a
// stream of others cannot starve them.
Status Lock(const UniqueFd& file, off_t number, bool alone,
            const std::stop_token& stop) {
  RETURN_IF_ERROR(SetLock(file, 2 * number, F_WRLCK, stop));
  RETURN_IF_ERROR(
      SetLock(file, 2 * number + 1, alone ? F_WRLCK : F_RDLCK, stop));
  return SetLock(file, 2 * number, F_UNLCK, stop);
}

}  // namespace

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
  const bool whole = alone && device.empty();
  Pass pass;
  ASSIGN_OR_RETURN(pass.inside, whole ? turnstile_.EnterAlone(stop)
                                      : turnstile_.Enter(stop));
  ASSIGN_OR_RETURN(pass.locks, OpenLockFile());
  if (!device.empty()) {
    const off_t number =
        1 + std::stol(Sha256(device).substr(0, 7), nullptr, 16);
    RETURN_IF_ERROR(Lock(pass.locks, number, alone, stop));
  }
  RETURN_IF_ERROR(Lock(pass.locks, 0, whole, stop));
  return pass;
}

}  // namespace clharvest
