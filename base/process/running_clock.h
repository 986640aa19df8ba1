#pragma once

#include <algorithm>
#include <chrono>
#include <ctime>

namespace clharvest {

using Seconds = std::chrono::duration<double>;

// Measures the time that this process ran, for a loop that wakes many times a
// second. A signal, a frozen cgroup and a sleeping machine all show as a gap
// between two ticks.
class RunningClock {
 public:
  // Returns the time so far.
  Seconds Tick() {
    const Seconds now = SinceBoot();
    suspended_ = suspended_ || now - last_ > kSuspension;
    elapsed_ += std::min(now - last_, kLongestTick);
    last_ = now;
    return elapsed_;
  }

  Seconds elapsed() const { return elapsed_; }
  bool was_suspended() const { return suspended_; }

 private:
  // A gap between two ticks adds at most this much.
  static constexpr Seconds kLongestTick{0.05};
  // A busy machine does not keep a thread waiting for this long.
  static constexpr Seconds kSuspension{0.5};

  // Unlike the steady clock, this goes on while the machine sleeps.
  static Seconds SinceBoot() {
    timespec now{};
    clock_gettime(CLOCK_BOOTTIME, &now);
    return std::chrono::seconds(now.tv_sec) +
           std::chrono::nanoseconds(now.tv_nsec);
  }

  Seconds last_ = SinceBoot();
  Seconds elapsed_{};
  bool suspended_ = false;
};

}  // namespace clharvest
