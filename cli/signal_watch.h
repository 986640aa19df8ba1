#pragma once

#include <atomic>
#include <stop_token>
#include <thread>

namespace clharvest {

// Takes SIGINT and SIGTERM for the whole process, so it must be made before any
// other thread. They end the process at once, which loses nothing that was
// committed, unless a command has asked to wind down by itself.
class SignalWatch {
 public:
  SignalWatch();
  SignalWatch(const SignalWatch&) = delete;
  SignalWatch& operator=(const SignalWatch&) = delete;
  ~SignalWatch();

  // From now on the first signal only requests a stop.
  std::stop_token StopOnSignal();

  // That signal, or 0.
  int caught() const { return caught_; }

 private:
  void Watch();

  std::stop_source stop_;
  std::atomic<bool> graceful_ = false;
  std::atomic<bool> closing_ = false;
  std::atomic<int> caught_ = 0;
  std::thread thread_;
};

}  // namespace clharvest
