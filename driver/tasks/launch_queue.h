// Takes planned launches to their results. Each is checked at once, beside
// other work. While there is such, those that are to be timed wait, and are
// then timed in turn, so that the machine is emptied once for many of them.
#pragma once

#include <chrono>
#include <deque>

#include "driver/checker_client.h"
#include "driver/tasks/task_builds.h"

namespace clharvest {

// Findings reach the sink in the order in which they were added. If the
// settings ask for no runs, nothing is timed.
class LaunchQueue {
 public:
  LaunchQueue(const TaskContext& context, TaskBuilds& builds,
              const FindingSink& sink)
      : in_(context), builds_(builds), sink_(sink) {}

  // A result that needs no launch.
  Status AddSettled(size_t program, v1::Result result, const Ending& ending);

  // What the queue needs to know of a launch's plan.
  struct Planning {
    const worker::PlanRequest& request;
    const worker::BuiltKernel& built;
    const worker::Planned& planned;
    // It is used only during the call.
    CheckerClient& checker;
  };

  // `result` has a plan that fits the device. If that plan is a guess whose
  // buffers prove too short, the result gets longer ones.
  Status AddLaunch(size_t program, v1::Result result, const Planning& planning);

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

  // The first program that has a launch waiting, or else `otherwise`.
  size_t FirstWaiting(size_t otherwise) const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    size_t program = 0;
    Finding finding;
    Ending ending;
    // Of the last output runs. Empty if those failed.
    worker::Observations seen;
    std::string build_note;
    std::optional<worker::ExpectedOutput> expected;
    // By the digest of the output that they are on.
    std::map<std::string, worker::SecondOpinion> opinions;
    bool to_time = false;
    // The worker died or reported an error.
    bool failed = false;
    Seconds time_left{};
    // What the output runs took.
    Seconds check_time{};
    // Of its timed runs as a whole, and how many of them were dropped so.
    int repeats = 0;
    int64_t dropped = 0;
  };

  Status Add(Entry entry);
  Status Check(Entry& entry);
  // Sets the output of the last runs beside the simulator's.
  Status AskSecondOpinion(Entry& entry);
  bool WantsTimes(v1::Outcome outcome) const;
  Status GrowWhileOverrun(Entry& entry, const Planning& planning);
  Status Time(Entry& entry, const Machine::Pass& pass);
  Status TimeInTurn();
  Status Recover(Entry& entry);
  StatusOr<bool> EnsureBuilt(Entry& entry);
  StatusOr<Answer> Ask(Entry& entry, v1::Result::Phase phase);
  void NoteTimeout(const Entry& entry);
  Finding Conclude(Entry entry) const;

  const TaskContext& in_;
  TaskBuilds& builds_;
  const FindingSink& sink_;
  // Of the launch that is being added, if one is.
  const Planning* planning_ = nullptr;
  std::deque<Entry> entries_;
  Clock::time_point waiting_since_;
  std::map<int64_t, int64_t> timed_out_at_;
};

}  // namespace clharvest
