// The work of a check on one device at one size. A first task chooses the
// reference's plans, and further tasks judge a few candidates each on the
// trials that follow from those. Check jobs and tuning jobs are made of such
// rounds.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "server/jobs/job.h"
#include "server/judging/check_reference.h"

namespace clharvest {

// Call Survey(), then Begin(), and then JudgePending(). Its arguments must
// outlive it.
class CheckRound {
 public:
  // Where a tuning's verdicts stand among those of its job. A variant has the
  // candidate_index `first_index` plus its place. In the final, that is greater
  // by the number of variants.
  struct Numbering {
    int tuning = 0;
    int first_index = 0;
    int first_variant = 0;
  };

  // `request` has been through PrepareCheck().
  CheckRound(Job& job, const v1::CheckRequest& request,
             const SelectedDevice& device, const v1::DynamicParams& size,
             Numbering numbering)
      : job_(job),
        request_(request),
        device_(device),
        size_(size),
        numbering_(numbering) {}

  // Finds which candidates lack a verdict of the job `resumed`, and adds the
  // counts to `started`.
  void Survey(Connection& connection, int64_t resumed, v1::JobStarted& started);
  bool has_pending() const { return !pending_.empty(); }
  bool has_had_final() const {
    return stored_.lower_bound(FinalIndex(0)) != stored_.end();
  }

  // Sends the verdicts that the job had already.
  Status SendStored() const;
  // Has the reference run. It fails with FAILED_PRECONDITION if that is unfit.
  Status Begin();
  // Judges the candidates that lack a verdict, with this many timed runs.
  Status JudgePending(int64_t runs);
  // Judges these candidates again in one task, which times them in turns.
  Status JudgeFinalists(std::span<const int> places);
  // Stores a verdict on the first candidate that says why none can be judged.
  Status StoreRefusal(const Status& why);
  // Frees what Begin() has loaded.
  void End();

  // Returns the stored verdicts from before any final, by the candidates'
  // places.
  StatusOr<std::map<int, v1::CandidateVerdict>> LoadVerdicts() const;

 private:
  int FinalIndex(int place) const {
    return numbering_.first_index + request_.stored_candidates_size() + place;
  }
  Status ResolveSize();
  Status LoadReferencePlans(Task& task) const;
  Status ChoosePlans();
  Status Judge(Task task, std::span<const int> places);
  Status AddCandidate(int place, Task& task) const;
  // Returns the part of a verdict that comes from the request.
  v1::CandidateVerdict VerdictOf(int place, int64_t kernel_id) const;

  Job& job_;
  const v1::CheckRequest& request_;
  const SelectedDevice& device_;
  const v1::DynamicParams& size_;
  const Numbering numbering_;
  // The ids of the verdicts that the job had already, by candidate_index.
  std::map<int, int64_t> stored_;
  // The places of the candidates that lack one.
  std::vector<int> pending_;
  CheckReference reference_;
  // What every task that judges starts from.
  Task task_;
};

}  // namespace clharvest
