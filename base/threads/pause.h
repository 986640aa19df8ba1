#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace clharvest {

// Sleeps. Returns false, at once, if `stop` is requested.
inline bool Pause(std::chrono::milliseconds time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  return !std::condition_variable_any().wait_for(
      lock, stop, time, [&] { return stop.stop_requested(); });
}

}  // namespace clharvest
