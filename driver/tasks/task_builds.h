// A device worker, and those of a task's programs that it holds.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/process/machine.h"
#include "driver/devices/device_worker.h"
#include "driver/task.h"

namespace clharvest {

// What every step of one task needs.
struct TaskContext {
  const v1::Device& device;
  const DeviceAddress& address;
  const std::vector<ProgramTask>& programs;
  const v1::DriveSettings& settings;
  const Limits& limits;
  Machine& machine;
  const SourceAnalyzer& analyze;
  const std::stop_token& stop;

  // Returns this context with other settings, which must outlive the result.
  TaskContext With(const v1::DriveSettings& other) const {
    return {device, address, programs, other, limits, machine, analyze, stop};
  }

  // The name to lock the device by. Empty if it is the machine's own cores.
  std::string LockName() const {
    return device.type() == "CPU" || device.type() == "Emulator"
               ? ""
               : device.name();
  }
};

// Says whether a request's timed runs must be taken again, because the job was
// suspended or other work ran beside them. `repeats` counts the times; after
// many it fails, so that the work stays pending.
StatusOr<bool> MustRepeatTiming(const Answer& answer, const Machine::Pass& pass,
                                int& repeats);

// What is left of a program that needs features which the device lacks.
struct Reduction {
  // Without the declarations that need them.
  v1::Program program;
  // The names of those that each kernel needs, and of them all.
  std::map<std::string, std::string> by_kernel;
  std::string all;
};

struct Build {
  std::optional<Ending> failure;
  worker::BuildReport report;
  int handle = 0;
  bool merged = false;
  // If it is not null, this is the build of what is left.
  std::shared_ptr<const Reduction> reduction;

  // Returns UNSUPPORTED_FEATURE if that is why the kernel cannot be run.
  std::optional<Ending> Lacks(const std::string& kernel_name) const;

  // Returns the request that runs `plan` on the kernel of this name.
  worker::LaunchRequest LaunchOf(const std::string& kernel_name,
                                 const v1::LaunchPlan& plan) const;
};

// Programs are known by their place in the task. No pass may be held during a
// call that can fail.
class TaskBuilds {
 public:
  // `worker` may be null, and is replaced as needed.
  TaskBuilds(const TaskContext& context, std::unique_ptr<DeviceWorker>& worker);

  // Leaves a healthy worker that holds the program, or says why there is none.
  // Others that are yet to be finished may be built with it.
  StatusOr<Build> Ensure(size_t program);

  // Asks the device's compiler a question. With an option that is not allowed,
  // the reply says that nothing was built.
  StatusOr<worker::ProbeReply> Probe(const worker::ProbeRequest& probe);

  // Null unless a healthy worker holds the program.
  const Build* Held(size_t program) const;

  DeviceWorker& worker() const { return *worker_; }

  // From now on it is built alone, if at all.
  void KeepApart(size_t program) { programs_[program].mergeable = false; }

  // Fails if `failure` may be the device's or the disk's, and not the kernel's.
  Status ConfirmBlame(size_t program, const Ending& failure);

 private:
  struct State {
    bool mergeable = false;
    std::optional<Build> build;
    std::shared_ptr<const Reduction> reduction;
  };

  Status CheckOptions(const ProgramTask& program) const;
  Status EnsureWorker();
  std::vector<size_t> CompanyOf(size_t program) const;
  Status BuildTogether(const std::vector<size_t>& members);
  // Nothing if a fresh worker should try again.
  StatusOr<std::optional<Build>> BuildAlone(size_t program);
  StatusOr<Answer> Ask(worker::BuildRequest request);

  const TaskContext& in_;
  std::unique_ptr<DeviceWorker>& worker_;
  std::vector<State> programs_;
  int next_handle_ = 0;
};

}  // namespace clharvest
