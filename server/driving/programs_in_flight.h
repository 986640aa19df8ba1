#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "base/status.h"

namespace clharvest {

// Keeps two jobs of one server from measuring the same program in the same
// scope at once. The second job waits, and then finds the results stored.
// Thread-safe; it must outlive its reservations.
class ProgramsInFlight {
 public:
  // A scope and a program's id.
  using Key = std::pair<std::string, int64_t>;

  struct Release {
    std::vector<Key> keys;
    void operator()(ProgramsInFlight* owner) const;
  };
  using Reservation = std::unique_ptr<ProgramsInFlight, Release>;

  // Waits until all the keys are free, and reserves them until the result is
  // destroyed. Fails only if `stop` is requested.
  StatusOr<Reservation> Take(std::vector<Key> keys,
                             const std::stop_token& stop);

 private:
  std::mutex mutex_;
  std::condition_variable_any released_;
  std::set<Key> taken_;
};

}  // namespace clharvest
