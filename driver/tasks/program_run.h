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
  ProgramRun(const TaskContext& context, size_t program, LaunchQueue& queue,
             CheckerClient& checker)
      : in_(context), program_(program), queue_(queue), checker_(checker) {}

  // Adds the kernel's launches to the queue, at each of its sizes.
  Status RunKernel(const KernelTask& kernel, const Build& build);

  // The launches that were left out after a timeout at a smaller size, or after
  // their kernel broke the card.
  int64_t skipped() const { return skipped_; }

 private:
  bool Skips(const KernelTask& kernel, const v1::DynamicParams& size);
  Status FailBuild(const KernelTask& kernel, const Ending& failure);
  Status PlanAndLaunch(const KernelTask& kernel,
                       const worker::PlanRequest& request,
                       const worker::BuiltKernel& built, v1::Result result);
  v1::Result NewResult(const KernelTask& kernel) const;
  v1::Result AtSize(v1::Result result, const v1::DynamicParams& size) const;
  Status Settle(const v1::Result& result, const Ending& ending);

  const TaskContext& in_;
  size_t program_;
  LaunchQueue& queue_;
  CheckerClient& checker_;
  int64_t skipped_ = 0;
};

}  // namespace clharvest
