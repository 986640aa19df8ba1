// The reference of a check on one device: its launch and its buffers for each
// seed, which candidates are compared with.
#pragma once

#include <optional>
#include <vector>

#include "driver/tasks/checks/kernel_launcher.h"

namespace clharvest {

// Call Prepare() first. The context's first program is the reference.
class Reference {
 public:
  // The arguments must outlive it.
  Reference(const TaskContext& context, const worker::Judging& terms,
            TaskBuilds& builds)
      : in_(context), terms_(terms), builds_(builds) {}

  // Runs the launches that the terms give. If they give none, it chooses them
  // first, and the report has them. The report is a refusal if the kernel is
  // not fit to be a reference.
  StatusOr<TaskReport> Prepare(IdlePool<CheckerProcess>& idle_checkers);

  // One for each seed. Of each result, only the plan is certain to be set.
  const std::vector<LaunchRun>& runs() const { return runs_; }

  // The large data files of the runs' plans.
  const DataFiles& files() const { return files_; }
  // The positions of the arguments that are compared.
  const std::vector<int>& compared() const { return compared_; }

  // Returns the compared buffers of any kernel's run under the reference's
  // names, if the terms ask for them.
  google::protobuf::RepeatedPtrField<v1::OutputBuffer> Buffers(
      const LaunchRun& run) const;

 private:
  StatusOr<TaskReport> ChooseLaunches(KernelLauncher& launcher);
  StatusOr<TaskReport> RepeatLaunches();
  Status Widen(KernelLauncher& launcher, LaunchRun& run) const;
  Status ChooseOutputs(const v1::LaunchPlan& plan);
  Status CheckOutputs() const;
  TaskReport Unfit(const Ending& ending) const;
  const KernelTask& kernel() const { return in_.programs.at(0).kernels.at(0); }

  const TaskContext& in_;
  const worker::Judging& terms_;
  TaskBuilds& builds_;
  std::vector<LaunchRun> runs_;
  std::vector<int> compared_;
  DataFiles files_;
};

}  // namespace clharvest
