#include "server/jobs/job_tally.h"

#include <algorithm>

namespace clharvest {

void JobTally::AddPending(int64_t launches) {
  const std::scoped_lock lock(mutex_);
  total_ += launches;
}

void JobTally::AddSkipped(int64_t launches) {
  const std::scoped_lock lock(mutex_);
  skipped_ += launches;
}

v1::JobEvent JobTally::Count(v1::Result result, bool is_new, int64_t launches) {
  const std::scoped_lock lock(mutex_);
  finished_ += launches;
  v1::OutcomeCount& count = counts_[result.outcome()];
  count.set_outcome(result.outcome());
  if (is_new) {
    count.set_added(count.added() + 1);
  } else {
    count.set_already_stored(count.already_stored() + 1);
  }
  v1::JobEvent event;
  v1::JobResult& counted = *event.mutable_result();
  *counted.mutable_result() = std::move(result);
  counted.set_already_stored(!is_new);
  counted.set_finished_launches(finished_);
  counted.set_total_launches(std::max(total_, finished_));
  return event;
}

v1::JobEvent JobTally::Finished() {
  const std::scoped_lock lock(mutex_);
  v1::JobEvent event;
  v1::JobFinished& finished = *event.mutable_finished();
  for (const auto& [outcome, count] : counts_) *finished.add_counts() = count;
  finished.set_skipped_launches(skipped_);
  return event;
}

v1::JobEvent VerdictEvent(v1::CandidateVerdict verdict) {
  v1::JobEvent event;
  event.mutable_judged()->set_index(verdict.candidate_index());
  *event.mutable_judged()->mutable_verdict() = std::move(verdict);
  return event;
}

}  // namespace clharvest
