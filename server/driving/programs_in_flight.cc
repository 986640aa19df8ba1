#include "server/driving/programs_in_flight.h"

#include <algorithm>

namespace clharvest {

void ProgramsInFlight::Release::operator()(ProgramsInFlight* owner) const {
  const std::scoped_lock lock(owner->mutex_);
  for (const Key& key : keys) owner->taken_.erase(key);
  owner->released_.notify_all();
}

StatusOr<ProgramsInFlight::Reservation> ProgramsInFlight::Take(
    std::vector<Key> keys, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const bool free = released_.wait(lock, stop, [&] {
    return std::ranges::none_of(
        keys, [&](const Key& key) { return taken_.contains(key); });
  });
  if (!free) return Cancelled("the job was cancelled");
  taken_.insert(keys.begin(), keys.end());
  return Reservation(this, Release{std::move(keys)});
}

}  // namespace clharvest
