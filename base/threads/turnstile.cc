#include "base/threads/turnstile.h"

namespace clharvest {

void Turnstile::Leave::operator()(Turnstile* turnstile) const {
  const std::scoped_lock lock(turnstile->mutex_);
  turnstile->free_ += places;
  turnstile->changed_.notify_all();
}

StatusOr<Turnstile::Pass> Turnstile::Take(int places,
                                          const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const auto ticket = queue_.insert(queue_.end(), places);
  changed_.wait(lock, stop,
                [&] { return ticket == queue_.begin() && free_ >= places; });
  queue_.erase(ticket);
  changed_.notify_all();
  if (stop.stop_requested()) return Cancelled("the work was cancelled");
  free_ -= places;
  return Pass(this, Leave{places});
}

}  // namespace clharvest
