// Runs kernels on a task's card, and works out whose fault a failure is: the
// kernel's, an earlier kernel's, another program's or the card's.
#pragma once

#include "driver/tasks/task_builds.h"

namespace clharvest {

// How far a request got.
enum class Reach {
  // The known-good kernel failed, and the launch had not run on this worker.
  kNothing,
  // It failed between the launch's output runs and its timed runs.
  kBetweenRuns,
  kKernel,
};

struct LaunchAnswer : Answer {
  Reach reach = Reach::kNothing;
  // For timed runs.
  int64_t launch_floor_ns = 0;

  // Memory stayed short for as long as the launch could wait.
  bool is_out_of_memory() const {
    return reply.cause() == worker::DriverReply::OUT_OF_MEMORY;
  }
};

enum class Blame {
  // The worker may have been damaged before, so a fresh one must try again.
  kUnproven,
  kKernel,
  // It is the kernel's, and the card has not worked since.
  kBrokeDevice,
};

// Its arguments must outlive it.
class CardLauncher {
 public:
  CardLauncher(const TaskContext& context, TaskBuilds& builds)
      : in_(context), builds_(builds) {}

  // Sends a request that runs a kernel, under a pass that the caller holds. A
  // known-good kernel goes first, to show that the card worked until then. If
  // the card is out of memory, this waits for other programs to free some,
  // unless `may_wait` is false.
  StatusOr<LaunchAnswer> Launch(worker::DriverRequest request, Seconds timeout,
                                bool may_wait = true);

  // Call this after a launch has failed, with no pass held. `own_uses` are the
  // worker's uses that were for this launch. It leaves a fresh worker, unless
  // it returns kBrokeDevice, and then `failure` gets to say so. It fails if the
  // card is at fault.
  StatusOr<Blame> Apportion(size_t program, Reach reach, int own_uses,
                            Ending& failure);

 private:
  StatusOr<LaunchAnswer> TryOnce(const worker::DriverRequest& request,
                                 Seconds timeout);

  const TaskContext& in_;
  TaskBuilds& builds_;
  // Launches in a row that never reached their kernel.
  int false_starts_ = 0;
  bool has_waited_in_vain_ = false;
};

}  // namespace clharvest
