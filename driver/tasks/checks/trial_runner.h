// The device's part in a check, for one side: the reference or a candidate. The
// device builds that side's programs once for all its launches.
#pragma once

#include <optional>

#include "driver/checker_client.h"
#include "driver/tasks/replay.h"

namespace clharvest {

// One thread at a time may use it. Its arguments must outlive it.
class TrialRunner {
 public:
  // The first of `steps` is the first kernel of its program.
  TrialRunner(const TaskContext& context, TaskBuilds& builds, StepKernels steps,
              IdlePool<CheckerProcess>& idle_checkers);

  // Until Admit(), they have the front end's signatures.
  const StepKernels& steps() const { return steps_; }
  size_t program() const { return steps_.front().program; }

  // Builds the kernels, unless that has been done. Returns why they cannot be
  // launched, if so. Plan() and Observe() need it to have succeeded.
  StatusOr<std::optional<Ending>> Admit();

  // Returns the plan for the launch and the seed of `settings`, with no run.
  // INVALID_ARGUMENT means that the launch does not suit the kernels.
  StatusOr<worker::Planned> Plan(const v1::DriveSettings& settings,
                                 const v1::DynamicParams& size);

  // Plans and judges a launch at the kernel's first size as `drive` would, but
  // does not time it. It takes the one of `stored` that has the seed and the
  // device's dialect, if there is one, in place of a new plan.
  StatusOr<v1::Result> Drive(
      int64_t seed,
      const google::protobuf::RepeatedPtrField<worker::Planned>& stored);

  // Runs a valid plan twice, and sets its output beside the simulator's.
  // Returns PASS unless that shows a fault.
  StatusOr<Ending> Observe(const worker::Planned& planned);

  // Runs a valid plan once. It fails as a launch if it does not fit the device.
  StatusOr<Replay> Run(const v1::LaunchPlan& plan, uint64_t jitter = 0);

 private:
  std::optional<Ending> Refuse(const v1::LaunchPlan& plan) const;

  const TaskContext& in_;
  TaskBuilds& builds_;
  StepKernels steps_;
  CheckerClient checker_;
  bool is_admitted_ = false;
};

}  // namespace clharvest
