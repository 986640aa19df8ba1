// Takes planned launches to their results. Each is checked at once, beside
// other work. While there is such, those that are to be timed wait, and are
// then timed in turn, so that the machine is emptied once for many of them.
#pragma once

#include <chrono>
#include <deque>
#include <set>

#include "driver/tasks/launch_runner.h"

namespace clharvest {

// Findings reach the sink in the order in which they were added. If the
// settings ask for no runs, nothing is timed.
class LaunchQueue {
 public:
  LaunchQueue(const TaskContext& context, TaskBuilds& builds,
              const FindingSink& sink)
      : in_(context), builds_(builds), runner_(context, builds), sink_(sink) {}

  // A result that needs no launch.
  Status AddSettled(StepKernels steps, v1::Result result, const Ending& ending);

  // `result` has a plan that fits the device.
  Status AddLaunch(StepKernels steps, v1::Result result,
                   const Planning& planning);

  // Tells the sink at once what the task is busy with.
  Status Announce(std::string activity) {
    return sink_({.activity = std::move(activity)});
  }

  // Times what waits, and gives all to the sink.
  Status Flush();

  // After a failure: gives the sink what is complete.
  Status Salvage();

  // The least number of work-items at which the kernel has timed out, if any.
  std::optional<int64_t> TimedOutAt(int64_t kernel_id) const;

  bool BrokeDevice(int64_t kernel_id) const {
    return breakers_.contains(kernel_id);
  }

  // See TaskReport.left_pending.
  const std::vector<std::string>& left_pending() const { return left_pending_; }

  // The first program that has a launch waiting, or else `otherwise`.
  size_t FirstWaiting(size_t otherwise) const;

 private:
  using Clock = std::chrono::steady_clock;

  Status Add(PendingLaunch entry);
  Status TimeInTurn();
  void NoteEnding(const PendingLaunch& entry);

  const TaskContext& in_;
  TaskBuilds& builds_;
  LaunchRunner runner_;
  const FindingSink& sink_;
  std::deque<PendingLaunch> entries_;
  Clock::time_point waiting_since_;
  std::map<int64_t, int64_t> timed_out_at_;
  std::set<int64_t> breakers_;
  std::vector<std::string> left_pending_;
};

}  // namespace clharvest
