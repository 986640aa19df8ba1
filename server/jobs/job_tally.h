#pragma once

#include <map>
#include <mutex>

#include "clharvest/v1/service.pb.h"

namespace clharvest {

// Returns the event for a verdict that is in the database.
v1::JobEvent VerdictEvent(v1::CandidateVerdict verdict);

// Counts a job's results, and makes its events. Thread-safe.
class JobTally {
 public:
  void AddPending(int64_t launches);
  void AddSkipped(int64_t launches);

  // Counts a result, and returns its event. `launches` is how many of this
  // job's launches the result settles.
  v1::JobEvent Count(v1::Result result, bool is_new, int64_t launches);

  v1::JobEvent Finished();

 private:
  std::mutex mutex_;
  int64_t total_ = 0;
  int64_t finished_ = 0;
  int64_t skipped_ = 0;
  std::map<v1::Outcome, v1::OutcomeCount> counts_;
};

}  // namespace clharvest
