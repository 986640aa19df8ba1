#include "server/jobs/event_queue.h"

namespace clharvest {

void EventQueue::Push(v1::JobEvent event) {
  const std::scoped_lock lock(mutex_);
  events_.push_back(std::move(event));
  changed_.notify_all();
}

void EventQueue::Close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

std::optional<v1::JobEvent> EventQueue::Pop() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return closed_ || !events_.empty(); });
  if (events_.empty()) return std::nullopt;
  v1::JobEvent event = std::move(events_.front());
  events_.pop_front();
  changed_.notify_all();
  return event;
}

void EventQueue::WaitForRoom(const std::stop_token& stop) {
  constexpr size_t kBacklog = 256;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, stop, [&] { return events_.size() < kBacklog; });
}

}  // namespace clharvest
