#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <stop_token>

#include "clharvest/v1/service.pb.h"

namespace clharvest {

// Carries a job's events to the thread that writes to its client. Pushing never
// blocks, so a slow client holds up no device; its own job waits for room
// between batches instead. Thread-safe.
class EventQueue {
 public:
  void Push(v1::JobEvent event);

  // No more will be pushed.
  void Close();

  // Waits for an event. Returns nothing once the queue is closed and empty.
  std::optional<v1::JobEvent> Pop();

  // Waits until the backlog is short, or `stop` is requested.
  void WaitForRoom(const std::stop_token& stop);

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<v1::JobEvent> events_;
  bool closed_ = false;
};

}  // namespace clharvest
