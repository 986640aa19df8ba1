#pragma once

#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <stop_token>

#include "base/status.h"

namespace clharvest {

// A first-in, first-out semaphore. It admits a bounded number of threads in the
// order that they came, so that none starves. Thread-safe; it must outlive its
// passes.
class Turnstile {
  struct Leave {
    int places;
    void operator()(Turnstile* turnstile) const;
  };

 public:
  // The places are held until this is destroyed.
  using Pass = std::unique_ptr<Turnstile, Leave>;

  explicit Turnstile(int places) : places_(places), free_(places) {}

  // Waits for one place. Fails only if `stop` is requested.
  StatusOr<Pass> Enter(const std::stop_token& stop) { return Take(1, stop); }

  // Waits until nobody else is inside, and keeps everybody else out.
  StatusOr<Pass> EnterAlone(const std::stop_token& stop) {
    return Take(places_, stop);
  }

  // Returns whether nobody is inside just now.
  bool IsEmpty() {
    const std::scoped_lock lock(mutex_);
    return free_ == places_;
  }

 private:
  StatusOr<Pass> Take(int places, const std::stop_token& stop);

  const int places_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  int free_;
  std::list<int> queue_;
};

}  // namespace clharvest
