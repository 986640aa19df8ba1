// A device worker, and those of a task's programs that it holds.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/process/machine.h"
#include "driver/devices/card_pool.h"
#include "driver/task.h"
#include "driver/tasks/step_kernels.h"

namespace clharvest {

// What every step of one task needs.
struct TaskContext {
  // With the instance of the card.
  const v1::Device& device;
  CardPool::Seat& card;
  const std::vector<ProgramTask>& programs;
  const v1::DriveSettings& settings;
  const Limits& limits;
  Machine& machine;
  const SourceAnalyzer& analyze;
  const PieceReader& read_data;
  const std::stop_token& stop;

  // Returns this context with other settings, which must outlive the result.
  TaskContext With(const v1::DriveSettings& other) const {
    return {device,  card,    programs,  other, limits,
            machine, analyze, read_data, stop};
  }

  // These wait until kernels may be run on the card, untimed or timed.
  StatusOr<Machine::Pass> PassToRun() const {
    return PassToLaunch(machine, card.address().lock, stop);
  }
  StatusOr<Machine::Pass> PassToTime() const {
    return machine.Own(stop, card.address().lock);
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
};

// Gives the step its built kernel and signature, or says why it cannot be
// launched. See RefuseSignature() for `alone`.
std::optional<Ending> AdmitStep(StepKernel& step, const Build& build,
                                v1::Inputs inputs, bool alone);

// Programs are known by their place in the task. No pass may be held during a
// call that can fail.
class TaskBuilds {
 public:
  // It uses the worker of the context's card, and replaces it as needed.
  explicit TaskBuilds(const TaskContext& context);

  // Leaves a healthy worker that holds the program, or says why there is none.
  // Others that are yet to be finished may be built with it.
  StatusOr<Build> Ensure(size_t program);

  // Leaves one that holds the programs of all the steps. Returns the failure of
  // a build, if there is one.
  StatusOr<std::optional<Ending>> EnsureAll(const StepKernels& steps);

  bool HoldsAll(const StepKernels& steps) const;

  // Returns the request that runs `plan`. The worker must hold all the steps.
  worker::LaunchRequest LaunchOf(const StepKernels& steps,
                                 const v1::LaunchPlan& plan) const;

  // Asks the device's compiler a question. With an option that is not allowed,
  // the reply says that nothing was built.
  StatusOr<worker::ProbeReply> Probe(const worker::ProbeRequest& probe);

  // Null unless a healthy worker holds the program.
  const Build* Held(size_t program) const;

  // Leaves a healthy worker, which holds no program if it is new.
  Status EnsureWorker();
  DeviceWorker& worker() const { return *worker_; }

  // From now on it is built alone, if at all.
  void KeepApart(size_t program) { programs_[program].mergeable = false; }

  // Leaves a healthy worker. Fails if `failure` may be the card's or the
  // disk's, and not the kernel's.
  Status ConfirmBlame(size_t program, const Ending& failure);

  // Returns why the card can no longer be used, or OK.
  const Status& loss() const { return loss_; }

 private:
  struct State {
    bool mergeable = false;
    std::optional<Build> build;
    std::shared_ptr<const Reduction> reduction;
  };

  Status CheckOptions(const ProgramTask& program) const;
  std::vector<size_t> CompanyOf(size_t program) const;
  Status BuildTogether(const std::vector<size_t>& members);
  // Nothing if a fresh worker should try again.
  StatusOr<std::optional<Build>> BuildAlone(size_t program);
  StatusOr<Answer> Ask(worker::BuildRequest request, int handle);

  const TaskContext& in_;
  std::unique_ptr<DeviceWorker>& worker_;
  std::vector<State> programs_;
  int next_handle_ = 0;
  Status loss_;
};

}  // namespace clharvest
