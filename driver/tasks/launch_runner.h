// The steps that take one planned launch to its result: output runs, a second
// opinion, longer buffers, timed runs, and another try in a fresh worker.
// LaunchQueue decides when each launch is timed.
#pragma once

#include "driver/checker_client.h"
#include "driver/tasks/card_launcher.h"

namespace clharvest {

// What is known of how a launch's plan was made.
struct Planning {
  const worker::PlanRequest& request;
  const worker::Planned& planned;
  CheckerClient& checker;
  // The plan is another kernel's, so its buffers must not grow.
  bool is_borrowed = false;
};

// A launch on its way to a result.
struct PendingLaunch {
  StepKernels steps;
  // What holds for all the steps.
  v1::Result result;
  Ending ending;
  // The times of the steps that have been timed, in order.
  std::vector<Finding> times;
  // Of the last output runs. Empty if those failed.
  worker::Observations seen;
  std::string build_note;
  std::optional<worker::ExpectedOutput> expected;
  // By the digest of the output that they are on.
  std::map<std::string, worker::SecondOpinion> opinions;
  bool to_time = false;
  // The worker died or reported an error, and nothing has been blamed yet.
  bool failed = false;
  Reach reach = Reach::kNothing;
  // Other programs hold the memory that it needs, so it gets no result.
  bool is_starved = false;
  Seconds time_left{};
  // What the output runs took.
  Seconds check_time{};
  // Of one step's timed runs as a whole, and how many of them were dropped so.
  int repeats = 0;
  int64_t dropped = 0;
};

// Its arguments must outlive it.
class LaunchRunner {
 public:
  LaunchRunner(const TaskContext& context, TaskBuilds& builds)
      : in_(context), builds_(builds), launcher_(context, builds) {}

  // Gives the launch its outcome, and says whether it is to be timed. If its
  // plan is a guess whose buffers prove too short, it gets longer ones.
  Status Judge(PendingLaunch& launch, const Planning& planning);

  // Returns false, and settles the launch, if its program can no longer be
  // built.
  StatusOr<bool> EnsureBuilt(PendingLaunch& launch);

  // The worker must hold the programs. The launch is left to be timed under
  // another pass if these runs are spoiled.
  Status Time(PendingLaunch& launch, const Machine::Pass& pass);

  // If the launch has failed, finds what to blame. No pass may be held.
  // `planning` is null once the launch has left its planner behind.
  Status Recover(PendingLaunch& launch, const Planning* planning);

  // Returns a row for each step, or one row if the outcome has no size.
  std::vector<Finding> Conclude(PendingLaunch launch) const;

 private:
  Status Check(PendingLaunch& launch, const Planning* planning);
  // Sets the output of the last runs beside the simulator's.
  Status AskSecondOpinion(PendingLaunch& launch, const Planning* planning);
  bool WantsTimes(v1::Outcome outcome) const;
  // Withholds what a device that cuts loops short may have made false.
  Status DoubtLoops(PendingLaunch& launch);
  Status TimeNextStep(PendingLaunch& launch, const Machine::Pass& pass);
  Status GrowWhileOverrun(PendingLaunch& launch, const Planning& planning);
  StatusOr<LaunchAnswer> Ask(PendingLaunch& launch, v1::Result::Phase phase);

  const TaskContext& in_;
  TaskBuilds& builds_;
  CardLauncher launcher_;
};

}  // namespace clharvest
