// A kernel or a sequence as the reference of a check, on one device at one
// size.
#pragma once

#include <memory>
#include <vector>

#include "driver/tasks/checks/trial_search.h"

namespace clharvest {

// Call Prepare() first. Its arguments must outlive it.
class Reference {
 public:
  Reference(const TaskContext& context, const worker::Judging& terms,
            TaskBuilds& builds, const StepKernels& steps,
            IdlePool<CheckerProcess>& idle_checkers, ReferenceCache& cache)
      : in_(context),
        terms_(terms),
        cache_(cache),
        runner_(context, builds, steps, idle_checkers),
        simulator_(context, steps, idle_checkers),
        oracle_(context, terms.tolerance(), runner_, simulator_, cache) {}

  // Finds the standard, unless the cache has it. The report has the reference's
  // plans, and is a refusal if it is not fit to be one.
  StatusOr<TaskReport> Prepare();

  const Standard& standard() const { return *standard_; }
  Oracle& oracle() { return oracle_; }
  TrialSearch Search() { return SearchFor(*standard_); }

 private:
  // These fail with FAILED_PRECONDITION, INVALID_ARGUMENT or OUT_OF_RANGE if
  // the request is at fault.
  StatusOr<Standard> MakeStandard();
  // Returns the spec that the plans were made for.
  StatusOr<v1::LaunchSpec> FindPlans(Standard& standard);
  Status AddPlannedTrial(const v1::LaunchPlan& planned,
                         const StepTraits& traits,
                         const std::vector<KernelInput>& inputs,
                         Standard& standard);
  Status ChooseOutputs(const std::vector<BufferRole>& roles,
                       Standard& standard) const;
  Status CheckOutput(const Standard& standard);
  StatusOr<v1::ReferenceRun> Event();

  Status Unfit(const Ending& ending) const;
  // Identifies all that the standard of these plans depends on.
  std::string KeyOf(const std::vector<v1::LaunchPlan>& plans) const;
  TrialSearch SearchFor(const Standard& standard) {
    return {standard, terms_.only_given_sizes(), oracle_, runner_, simulator_,
            cache_};
  }
  const KernelTask& kernel() const { return in_.programs.at(0).kernels.at(0); }
  bool is_captured() const {
    return in_.settings.inputs() == v1::INPUTS_CAPTURED;
  }

  const TaskContext& in_;
  const worker::Judging& terms_;
  ReferenceCache& cache_;
  TrialRunner runner_;
  TrialSimulator simulator_;
  Oracle oracle_;
  std::shared_ptr<const Standard> standard_;
};

// Returns those of `output` that `pairs` name, under the names that `plan` has
// for them.
google::protobuf::RepeatedPtrField<v1::OutputBuffer> NamedBuffers(
    const v1::LaunchPlan& plan, const std::vector<BufferPair>& pairs,
    const LaunchOutput& output);

}  // namespace clharvest
