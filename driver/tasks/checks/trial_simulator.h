// The checker's part in a check, for one side: the reference or a candidate.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "driver/checker_client.h"
#include "driver/judging/output_comparison.h"
#include "driver/judging/trials/kernel_inputs.h"
#include "driver/tasks/task_builds.h"

namespace clharvest {

// See worker::TrialRequest.
struct SimulationTerms {
  int64_t instructions = 0;
  // Every buffer may grow. Local memory without a length always does.
  bool lengthens = false;
  worker::TrialRequest::Rounding rounding = worker::TrialRequest::USUAL;
  uint64_t rounding_seed = 0;
};

// What all the steps of a launch came to.
struct Simulation {
  worker::Planned planned;
  // By the buffer's place, in the order of writing. It is absent unless the
  // rounding was not the usual one, and every step was valid.
  std::optional<std::vector<worker::WrittenBytes>> written;
  int64_t instructions = 0;
  bool met_undefined = false;
  bool left_range = false;
  bool could_round = false;

  const v1::LaunchPlan& plan() const { return planned.plan(); }
  bool is_whole() const;
};

// Puts what a simulation wrote into a launch's buffers.
void Overlay(const std::vector<worker::WrittenBytes>& written,
             LaunchOutput& buffers);

// Returns what the checker must know of the kernel that one step launches.
worker::PlanRequest RequestToSimulate(const TaskContext& context,
                                      const StepKernel& kernel,
                                      const v1::LaunchPlan& step);

// One thread at a time may use it, and must hold no pass. It touches no device,
// so it can work while one builds. Its arguments must outlive it.
class TrialSimulator {
 public:
  TrialSimulator(const TaskContext& context, StepKernels steps,
                 IdlePool<CheckerProcess>& idle_checkers)
      : in_(context), steps_(std::move(steps)), idle_checkers_(idle_checkers) {}

  StatusOr<StepTraits> Describe(const v1::LaunchPlan& plan);
  StatusOr<Simulation> Simulate(v1::LaunchPlan plan,
                                const SimulationTerms& terms);

 private:
  CheckerClient& CheckerOf(const StepKernel& kernel);

  const TaskContext& in_;
  const StepKernels steps_;
  IdlePool<CheckerProcess>& idle_checkers_;
  // By program. Each holds a process, so a long sequence drops some.
  std::map<size_t, std::unique_ptr<CheckerClient>> checkers_;
};

}  // namespace clharvest
