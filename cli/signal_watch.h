#pragma once

#include <atomic>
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

  // Returns the signal that requested the stop, or 0.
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
