#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "driver/worker/timing/instruments.h"

namespace clharvest {

// Adds up the times of some commands, on the device's clock or, if that is
// false, on the host's. Failures are thrown as cl::Error.
class Stopwatch {
 public:
  explicit Stopwatch(const Instruments& instruments)
      : instruments_(instruments) {}

  // Calls `enqueue`, and returns the event that it gives. On the host's clock
  // it also waits for the queue to empty, both before and after.
  cl::Event Time(const std::function<cl::Event()>& enqueue);

  // Call this once the commands have ended. Returns nothing if a timestamp is
  // impossible.
  std::optional<int64_t> Total() const;

 private:
  const Instruments& instruments_;
  std::vector<cl::Event> events_;
  std::chrono::nanoseconds on_host_{};
};

}  // namespace clharvest
