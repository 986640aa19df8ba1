#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

namespace clharvest {

// Owns threads that run in the background. The destructor asks them to stop,
// and joins them. Thread-safe.
class Background {
 public:
  ~Background() {
    for (Task& task : tasks_) task.thread.request_stop();
  }

  void Start(std::function<void(const std::stop_token&)> body) {
    const std::scoped_lock lock(mutex_);
    tasks_.remove_if([](const Task& task) { return task.done.load(); });
    // It joins the list only once it has a thread.
    std::list<Task> added(1);
    Task& task = added.front();
    task.thread = std::jthread(
        [&task, body = std::move(body)](const std::stop_token& stop) {
          body(stop);
          task.done = true;
        });
    tasks_.splice(tasks_.end(), added);
  }

  // Returns once all have ended by themselves, or at the deadline.
  void WaitUntil(std::chrono::system_clock::time_point deadline) {
    const std::scoped_lock lock(mutex_);
    for (const Task& task : tasks_) {
      while (!task.done && std::chrono::system_clock::now() < deadline)
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }

 private:
  struct Task {
    std::atomic<bool> done = false;
    std::jthread thread;
  };

  std::mutex mutex_;
  std::list<Task> tasks_;
};

}  // namespace clharvest
