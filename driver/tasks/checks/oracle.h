// Says what a launch's output should be, and how far each element may be off.
//
// No one tolerance fits a buffer: a mask of -1e9 is exact, and a sum that
// nearly cancels is mostly rounding. So where an output differs by more than
// rtol, the oracle measures its own kernel's error at each element. It
// simulates the launch with the errors that a device or another order of
// addition may bring. If the launch is too long to simulate whole, it also runs
// it on the device with slightly moved inputs.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "driver/tasks/checks/standard.h"
#include "driver/tasks/checks/trial_runner.h"
#include "driver/tasks/checks/trial_simulator.h"

namespace clharvest {

// A buffer of the oracle's workload, and its place in the output that is
// judged.
struct BufferPair {
  ComparedBuffer buffer;
  int actual = 0;
};

struct Agreement {
  OutputComparison comparison;
  // For each pair: an atol that covers the differences, if they were allowed.
  std::vector<double> atols;
};

// One thread at a time may use it. Its arguments must outlive it.
class Oracle {
 public:
  Oracle(const TaskContext& context, const v1::Tolerance& tolerance,
         TrialRunner& runner, TrialSimulator& simulator, ReferenceCache& cache);

  // Identifies the device and the kernels, and `more`.
  std::string Key(const std::string& more) const;

  // Returns null if the kernel fails on the plan, and then sets `failure`.
  StatusOr<std::shared_ptr<const LaunchOutput>> Output(
      const v1::LaunchPlan& plan, Ending* failure = nullptr);

  // Returns the buffers before the launch, with `written` on top.
  StatusOr<LaunchOutput> Content(
      const v1::LaunchPlan& plan,
      const std::vector<worker::WrittenBytes>& written = {});

  // Compares `actual` with the kernel's output on the plan, or else with
  // `arrays`. With arrays, the kernel is the candidate itself, so its errors
  // count only up to what is typical of the array.
  StatusOr<Agreement> Compare(const v1::LaunchPlan& plan,
                              const std::vector<BufferPair>& pairs,
                              const LaunchOutput& actual,
                              const LaunchOutput* arrays = nullptr);

 private:
  using Errors = std::vector<LaneErrors>;
  // A first look settles most disputes. The second finds rare flips.
  enum class Look { kFirst, kSecond };

  StatusOr<std::shared_ptr<const Errors>> ErrorsOf(const v1::LaunchPlan& plan,
                                                   Look look,
                                                   const LaunchOutput* arrays);
  // Returns whether the errors cover the whole launch.
  StatusOr<bool> AddSimulatedErrors(const v1::LaunchPlan& plan, Look look,
                                    Errors& errors);
  Status AddJitteredErrors(const v1::LaunchPlan& plan, Look look,
                           Errors& errors);

  const TaskContext& in_;
  const v1::Tolerance& tolerance_;
  TrialRunner& runner_;
  TrialSimulator& simulator_;
  ReferenceCache& cache_;
  std::string identity_;
  DataFiles files_;
};

}  // namespace clharvest
