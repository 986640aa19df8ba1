#pragma once

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace clharvest {

// Owns idle workers or connections, so that they can be reused. Thread-safe.
template <typename Worker>
class IdlePool {
 public:
  // Returns null if none is idle.
  std::unique_ptr<Worker> Take() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return nullptr;
    std::unique_ptr<Worker> worker = std::move(idle_.back());
    idle_.pop_back();
    return worker;
  }

  void Return(std::unique_ptr<Worker> worker) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(worker));
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Worker>> idle_;
};

}  // namespace clharvest
