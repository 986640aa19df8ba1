// Takes the kernels of one built program as far as the launch queue. Each
// launch either ends here with an outcome, such as a failed build or an invalid
// access, or gets a plan that fits the device.
#pragma once

#include "driver/checker_client.h"
#include "driver/tasks/launch_queue.h"

namespace clharvest {

// One thread at a time may use it. Its arguments must outlive it.
class ProgramRun {
 public:
  // `program` is a place in the context's programs, and `checker` is for it.
  ProgramRun(const TaskContext& context, TaskBuilds& builds, size_t program,
             LaunchQueue& queue, CheckerClient& checker)
      : in_(context),
        builds_(builds),
        program_(program),
        queue_(queue),
        checker_(checker) {}

  // Adds the kernel's launches to the queue, at each of its sizes.
  Status RunKernel(const KernelTask& kernel, const Build& build);

  // The launches that were left out after a timeout at a smaller size, or after
  // their kernel broke the card.
  int64_t skipped() const { return skipped_; }

 private:
  bool Skips(const KernelTask& kernel, const v1::DynamicParams& size);
  Status SettleEachSize(const KernelTask& kernel, const StepKernels& steps,
                        const v1::Result& result, const Ending& ending);
  Status PlanAndLaunch(const KernelTask& kernel, const StepKernels& steps,
                       const worker::PlanRequest& request, v1::Result result);
  v1::Result NewResult(const KernelTask& kernel) const;
  v1::Result AtSize(v1::Result result, const v1::DynamicParams& size) const;

  const TaskContext& in_;
  TaskBuilds& builds_;
  size_t program_;
  LaunchQueue& queue_;
  CheckerClient& checker_;
  int64_t skipped_ = 0;
};

}  // namespace clharvest
