#include "base/threads/parallel_for.h"

#include <sched.h>

#include <algorithm>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace clharvest {

Status ParallelFor(size_t count, int threads,
                   const std::function<Status(size_t)>& body) {
  std::mutex mutex;
  size_t next = 0;
  Status failure;
  const auto work = [&] {
    std::unique_lock lock(mutex);
    while (next < count && failure.ok()) {
      const size_t index = next++;
      lock.unlock();
      const Status status = Guarded([&] { return body(index); });
      lock.lock();
      failure.Update(status);
    }
  };
  std::vector<std::jthread> helpers;
  for (size_t i = 1; i < std::min(count, static_cast<size_t>(threads)); ++i) {
    try {
      helpers.emplace_back(work);
    } catch (const std::system_error&) {
      break;  // Fewer threads will do.
    }
  }
  work();
  helpers.clear();
  return failure;
}

int AvailableCores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) == 0)
    return CPU_COUNT(&cores);
  return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

Status Guarded(const std::function<Status()>& step) {
  try {
    return step();
  } catch (const std::exception& error) {
    return Internal("{}", error.what());
  }
}

}  // namespace clharvest
