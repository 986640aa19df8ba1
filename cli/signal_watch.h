#pragma once

#include <atomic>
#include <csignal>
#include <stop_token>
#include <thread>

namespace clharvest {

// Handles SIGINT and SIGTERM for the whole process, so it must be made before
// any other thread starts. A signal ends the process at once, which loses
// nothing that was committed, unless the command has called StopOnSignal().
class SignalWatch {
 public:
  SignalWatch();
  SignalWatch(const SignalWatch&) = delete;
  SignalWatch& operator=(const SignalWatch&) = delete;
  ~SignalWatch();

  // From now on the first signal only requests a stop.
  std::stop_token StopOnSignal();

  // Until this is called with null, the signals only call `handler`.
  using Handler = void (*)(int, siginfo_t*, void*);
  void Divert(Handler handler) { handler_ = handler; }

  // Has the destructor end the process by this signal, without a core dump.
  void EndAtExitBy(int signal) { last_signal_ = signal; }

  // Returns the signal that requested the stop, or 0.
  int caught() const { return caught_; }

 private:
  void Watch();

  std::stop_source stop_;
  std::atomic<Handler> handler_ = nullptr;
  std::atomic<bool> graceful_ = false;
  std::atomic<bool> closing_ = false;
  std::atomic<int> caught_ = 0;
  int last_signal_ = 0;
  std::thread thread_;
};

}  // namespace clharvest
