#include "cli/signal_watch.h"

#include <pthread.h>
#include <sys/resource.h>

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

void DieOf(int signal) {
  std::signal(signal, SIG_DFL);
  const sigset_t signals = Watched();
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  std::raise(signal);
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
  if (last_signal_ == 0) return;
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
  DieOf(last_signal_);
}

std::stop_token SignalWatch::StopOnSignal() {
  graceful_ = true;
  return stop_.get_token();
}

void SignalWatch::Watch() {
  const sigset_t signals = Watched();
  while (true) {
    siginfo_t details{};
    const int signal = sigwaitinfo(&signals, &details);
    if (closing_) return;
    if (signal < 0) continue;
    if (const Handler handler = handler_) {
      handler(signal, &details, nullptr);
    } else if (graceful_.exchange(false)) {
      caught_ = signal;
      stop_.request_stop();
    } else {
      DieOf(signal);
    }
  }
}

}  // namespace clharvest
