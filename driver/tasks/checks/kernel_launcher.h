// Single launches of one of a task's kernels, for their buffers. Each is
// planned, simulated and judged as `drive` would, but not timed. The device and
// the checker build the program once for all of them.
#pragma once

#include <optional>

#include "driver/checker_client.h"
#include "driver/judging/output_comparison.h"
#include "driver/tasks/plans/task_dialects.h"

namespace clharvest {

struct LaunchRun {
  // Its plan has the content of its data.
  v1::Result result;
  // Empty unless the outcome HasOutput().
  LaunchOutput output;
};

// One thread at a time may use it. Its arguments must outlive it.
class KernelLauncher {
 public:
  // It launches the first kernel of the context's program `program`.
  KernelLauncher(const TaskContext& context, TaskBuilds& builds, size_t program,
                 IdlePool<CheckerProcess>& idle_checkers)
      : in_(context),
        builds_(builds),
        program_(program),
        checker_(ProgramToSimulate(context.programs[program]), context.limits,
                 idle_checkers, context.read_data) {}

  // Runs it at its first size with this seed, under the context's launch and
  // input rule. It takes the one of `stored` that has the seed and the device's
  // dialect, if there is one, in place of a new plan.
  StatusOr<LaunchRun> Run(
      int64_t seed,
      const google::protobuf::RepeatedPtrField<worker::Planned>& stored);

  // Runs it on the inputs of `plan`; see BorrowLaunch. INVALID_ARGUMENT means
  // that the kernel cannot take them.
  StatusOr<LaunchRun> RunOn(const v1::LaunchPlan& plan,
                            const v1::LaunchSpec& own);

 private:
  StatusOr<LaunchRun> RunAs(v1::DriveSettings settings,
                            const KernelTask& kernel);

  const TaskContext& in_;
  TaskBuilds& builds_;
  size_t program_;
  CheckerClient checker_;
};

}  // namespace clharvest
