// Finds the trials of a check: other inputs and other shapes on which the
// reference is itself valid and finite. Each launch is simulated, and then run.
// The trials depend only on the reference, its plans and the device.
#pragma once

#include <optional>
#include <vector>

#include "driver/judging/trials/input_families.h"
#include "driver/tasks/checks/oracle.h"

namespace clharvest {

// One thread at a time may use it. Its arguments must outlive it.
class TrialSearch {
 public:
  // `standard` must have its first trial, inputs, compared buffers and
  // latitude. The three members that follow fill in the rest, in their order.
  TrialSearch(const Standard& standard, bool only_given_sizes, Oracle& oracle,
              TrialRunner& runner, TrialSimulator& simulator,
              ReferenceCache& cache)
      : standard_(standard),
        only_given_sizes_(only_given_sizes),
        oracle_(oracle),
        runner_(runner),
        simulator_(simulator),
        cache_(cache) {}

  StatusOr<Baseline> FindBaseline(const std::vector<int32_t>& scratch_streams);
  // The first of them, if it is small, is the host.
  StatusOr<std::vector<CheckTrial>> FindShapes();
  // Returns the trials of other inputs, with `shapes` among them, in the order
  // in which to try them.
  StatusOr<std::vector<CheckTrial>> FindInputs(
      const std::vector<CheckTrial>& shapes);

  // Returns trials for the constants that only a candidate compares with.
  // `inputs` are those of its launch `plan` in the first trial.
  StatusOr<std::vector<CheckTrial>> ForCandidate(
      const v1::LaunchPlan& plan, const std::vector<KernelInput>& inputs);

  // Whether the reference is valid and finite on the first trial's launch with
  // other random content.
  StatusOr<bool> Allows(const v1::LaunchPlan& plan);

  // Counts what the reference changes in the compared buffers.
  StatusOr<Written> CountOutput(const v1::LaunchPlan& plan,
                                const LaunchOutput& output);

 private:
  struct Demands {
    int64_t instructions = 0;
    bool lengthens = false;
    bool is_extreme = false;
    bool is_shape = false;
    // A buffer holds a few floats over and over. A long sum of them is biased,
    // which only a simulation can measure.
    bool repeats_floats = false;
  };
  struct Draw {
    const KernelInput* input;
    const NumberPattern* pattern;
  };
  // What a family's search has settled so far.
  struct Drawn {
    std::optional<v1::LaunchPlan> plan;
    std::vector<Draw> draws;
  };

  // Returns the launch with its lengths, if the reference is fit on it.
  StatusOr<std::optional<v1::LaunchPlan>> Admit(const v1::LaunchPlan& plan,
                                                const Demands& demands);
  StatusOr<std::optional<v1::LaunchPlan>> Examine(v1::LaunchPlan plan,
                                                  const Demands& demands);
  StatusOr<bool> AgreesWithSimulator(const Simulation& simulation,
                                     const LaunchOutput& output);
  StatusOr<bool> GivesSameOutput(const v1::LaunchPlan& plan,
                                 const LaunchOutput& output);

  Status AddFamily(const InputFamily& family,
                   std::vector<CheckTrial>& at_given_size,
                   std::vector<CheckTrial>& at_host);
  StatusOr<Drawn> SearchFamily(const InputFamily& family);
  // Adds the draws to `drawn` if the reference allows that.
  StatusOr<bool> TryDraws(const InputFamily& family,
                          const std::vector<Draw>& draws, Drawn& drawn);
  Demands DemandsOf(const InputFamily& family,
                    const std::vector<Draw>& draws) const;
  // `inputs` are the standard's, or those with other thresholds.
  Status AddThresholds(const std::vector<KernelInput>& inputs,
                       std::vector<CheckTrial>& trials);
  StatusOr<std::optional<CheckTrial>> TryShape(v1::LaunchPlan plan);

  CheckTrial TrialOf(v1::LaunchPlan plan, const std::string& family,
                     CheckTrial::Scrutiny scrutiny) const;
  const v1::LaunchPlan& given() const { return standard_.trials.front().plan; }

  const Standard& standard_;
  const bool only_given_sizes_;
  Oracle& oracle_;
  TrialRunner& runner_;
  TrialSimulator& simulator_;
  ReferenceCache& cache_;
};

// Returns the first flaw of a simulated launch that the reference's does not
// share, or an empty string. They are the kinds of undefined behaviour.
std::string NewFlaw(const v1::LaunchCheck& check,
                    const v1::LaunchCheck& reference);

}  // namespace clharvest
