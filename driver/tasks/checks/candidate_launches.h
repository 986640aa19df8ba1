// Turns the trials of a check into a candidate's launches, and simulates those.
// A thread of its own works ahead, so the checker runs while the device builds.
#pragma once

#include <future>
#include <map>
#include <optional>
#include <thread>
#include <vector>

#include "driver/judging/borrowed_launch.h"
#include "driver/tasks/checks/oracle.h"

namespace clharvest {

// A candidate's part in one trial.
struct CandidateLaunch {
  // The trial changes a value that the user fixed and the candidate does not
  // take, or has a range that its group does not divide.
  bool is_skipped = false;
  // The other values that the trial changes and the candidate does not take.
  std::vector<std::string> untaken;
  // If not empty, why the candidate cannot take the reference's arguments.
  std::string misfit;
  // If set, the device must not run it.
  std::optional<Ending> failure;
  worker::Planned planned;
  std::vector<BufferPair> pairs;
};

// Its arguments must outlive it, and nothing else may use the simulator until
// it has given the launches of all the standard's trials.
class CandidateLaunches {
 public:
  // Every step must have a signature.
  CandidateLaunches(const Standard& standard, const StepKernels& steps,
                    const v1::LaunchSpec& own, TrialSimulator& simulator);

  // Says why the candidate cannot take the first trial's arguments, if so.
  const std::string& misfit() const { return misfit_; }

  // Waits for the launch of the standard's next trial. There is none after one
  // that has a misfit or a failure.
  StatusOr<CandidateLaunch> Next();
  // Waits until the simulator is free.
  void Finish();

  // These need the first launch to have been given, and For() needs Finish().
  const std::vector<KernelInput>& inputs() const { return inputs_; }
  bool keeps_state() const { return keeps_state_; }
  StatusOr<CandidateLaunch> For(const CheckTrial& trial);

 private:
  CandidateLaunch Borrow(const CheckTrial& trial) const;
  Status Describe(const v1::LaunchPlan& plan);
  // Returns false unless an earlier simulation can stand for this launch's.
  bool TakeEarlier(const CheckTrial& trial, v1::LaunchPlan& plan) const;

  const Standard& standard_;
  std::vector<BorrowingKernel> kernels_;
  const v1::LaunchSpec& own_;
  TrialSimulator& simulator_;
  std::string misfit_;

  bool is_described_ = false;
  std::vector<KernelInput> inputs_;
  bool is_steered_ = false;
  bool keeps_state_ = false;
  // A candidate that is too long to simulate at the given size gets the whole
  // budget at this many other shapes, or until one is checked.
  int long_tries_ = 0;
  // The first simulated launch at each shape, for the lengths of local memory.
  std::map<std::string, v1::LaunchPlan> simulated_;

  std::vector<std::future<StatusOr<CandidateLaunch>>> launches_;
  size_t next_ = 0;
  std::jthread ahead_;  // Last, since it uses the rest.
};

}  // namespace clharvest
