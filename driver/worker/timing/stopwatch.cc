#include "driver/worker/timing/stopwatch.h"

#include <algorithm>

namespace clharvest {

cl::Event Stopwatch::Time(const std::function<cl::Event()>& enqueue) {
  if (!instruments_.uses_host_clock()) return events_.emplace_back(enqueue());
  const cl::CommandQueue& queue = instruments_.device().queue;
  queue.finish();
  const auto start = std::chrono::steady_clock::now();
  cl::Event event = enqueue();
  queue.finish();
  on_host_ += std::chrono::steady_clock::now() - start;
  return event;
}

std::optional<int64_t> Stopwatch::Total() const {
  if (instruments_.uses_host_clock())
    return std::max<int64_t>(on_host_.count(), 1);
  std::vector<Timestamps> commands(events_.size());
  std::ranges::transform(events_, commands.begin(), TimestampsOf);
  return TotalTime(commands, instruments_.tick_ns());
}

}  // namespace clharvest
