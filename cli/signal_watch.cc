#include "cli/signal_watch.h"

#include <pthread.h>

#include <csignal>

namespace clharvest {
namespace {

sigset_t Watched() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  return signals;
}

}  // namespace

SignalWatch::SignalWatch() {
  // If whoever started us ignores this, children's statuses would be lost.
  std::signal(SIGCHLD, SIG_DFL);
  const sigset_t signals = Watched();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  thread_ = std::thread([this] { Watch(); });
}

SignalWatch::~SignalWatch() {
  closing_ = true;
  pthread_kill(thread_.native_handle(), SIGINT);
  thread_.join();
}

std::stop_token SignalWatch::StopOnSignal() {
  graceful_ = true;
  return stop_.get_token();
}

void SignalWatch::Watch() {
  const sigset_t signals = Watched();
  int signal = 0;
  while (sigwait(&signals, &signal) == 0 && !closing_) {
    if (graceful_.exchange(false)) {
      caught_ = signal;
      stop_.request_stop();
    } else {
      std::signal(signal, SIG_DFL);
      pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
      std::raise(signal);
    }
  }
}

}  // namespace clharvest
