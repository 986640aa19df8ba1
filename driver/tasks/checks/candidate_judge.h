// Judging one candidate. It is run on the inputs of each trial in turn, until
// it fails or its output differs. One that always matches is then timed in turn
// with the reference, and the outputs of those runs count too.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "driver/tasks/checks/candidate_launches.h"
#include "driver/tasks/checks/reference.h"

namespace clharvest {

// Call Try(), and then Time() if it still matches. Its arguments must outlive
// it.
class CandidateJudge {
 public:
  // `reference` is null if the terms have examples.
  CandidateJudge(const TaskContext& context, const worker::Judging& terms,
                 TaskBuilds& builds, const StepKernels& steps,
                 const v1::LaunchSpec& own, Reference* reference,
                 IdlePool<CheckerProcess>& idle_checkers,
                 ReferenceCache& cache);

  Status Try();
  // Takes this many more pairs of timed runs, as far as half of the timeout
  // lasts. The verdict has the figures of all the pairs so far.
  Status Time(int64_t pairs);
  // Makes the next Time() start anew.
  void ForgetTimes() { timing_.reset(); }
  // Ends the judging with SIGNATURE_MISMATCH.
  void Misfit(const std::string& why);

  bool matches() const { return judged_.verdict().verdict() == v1::MATCH; }
  // The candidate's kernel times, in order. Call it after Time().
  std::vector<int64_t> Times() const;
  // The same, each over the reference's time in its pair. These vary less,
  // since the two ran a moment apart.
  std::vector<double> RelativeTimes() const;
  // It lacks what comes from the request, and the device.
  const v1::JudgedCandidate& judged() const { return judged_; }

 private:
  struct Timing {
    // The random streams that each pair draws anew.
    std::vector<int32_t> streams;
    Seconds left;
    Replay runs;
    int invalid_pairs = 0;
  };

  // Builds it. Returns null if that settles the verdict.
  StatusOr<std::unique_ptr<CandidateLaunches>> Begin();
  Status RunTrial(const CheckTrial& trial, const CandidateLaunch& launch,
                  CandidateLaunches& launches);
  // Makes the verdict a mismatch if `output` is not the reference's.
  Status Compare(const CheckTrial& trial, const CandidateLaunch& launch,
                 const LaunchOutput& output);
  // Returns false if the reference is invalid on the inputs of a timed run.
  StatusOr<bool> JudgeTimedRun(const Replay& replay,
                               std::span<const int32_t> streams);

  // These end the judging.
  void Fail(const Ending& ending, const CheckTrial* trial = nullptr,
            const CandidateLaunch* launch = nullptr);
  void Blame(const CheckTrial& trial, const CandidateLaunch& launch,
             const std::string& detail);

  v1::CandidateVerdict& verdict() { return *judged_.mutable_verdict(); }
  const Standard& standard() const {
    return reference_ == nullptr ? examples_ : reference_->standard();
  }
  Oracle& oracle() {
    return reference_ == nullptr ? own_oracle_ : reference_->oracle();
  }

  const TaskContext& in_;
  const worker::Judging& terms_;
  TaskBuilds& builds_;
  const v1::LaunchSpec& own_;
  Reference* const reference_;
  TrialRunner runner_;
  TrialSimulator simulator_;
  // These three are only for examples. The oracle has a simulator of its own,
  // since the other one works ahead.
  Standard examples_;
  TrialSimulator own_simulator_;
  Oracle own_oracle_;

  v1::JudgedCandidate judged_;
  std::optional<CandidateLaunch> first_;
  std::optional<Timing> timing_;
  // For each of its pairs: what rounding has explained on the planned inputs.
  std::vector<double> atols_;
  std::set<std::string> families_;
  std::set<std::string> shapes_;
  // Two runs on the first trial's inputs gave different bits.
  bool varies_ = false;
};

}  // namespace clharvest
