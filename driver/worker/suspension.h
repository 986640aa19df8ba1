// A device's clock goes on while its process is stopped. Each stop ends with a
// SIGCONT, which stays pending while it is blocked.
#pragma once

#include <csignal>
#include <ctime>

namespace clharvest {

inline sigset_t OnlySigcont() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCONT);
  return signals;
}

// Must be called before the process has a second thread.
inline void WatchForSuspension() {
  const sigset_t signals = OnlySigcont();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

// Whether this process has been stopped since the last call.
inline bool WasSuspended() {
  const sigset_t signals = OnlySigcont();
  const timespec no_wait{};
  return sigtimedwait(&signals, nullptr, &no_wait) == SIGCONT;
}

}  // namespace clharvest
