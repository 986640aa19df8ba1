// Runs a task and commits its rows. A single server and a fleet share this
// code.
#pragma once

#include <functional>
#include <vector>

#include "db/results/results.h"
#include "db/store.h"
#include "driver/driver.h"
#include "features/front_end.h"

namespace clharvest {

// Runs a task here, with merged builds where they suit. See Driver::Run.
StatusOr<TaskReport> RunTaskHere(FrontEnd& front_end, Driver& driver,
                                 const Target& target, Task task,
                                 const FindingSink& sink,
                                 const std::stop_token& stop);

// The rows that one call of CommitFindings has stored, or found stored.
struct Committed {
  struct Result {
    StoredResult row;
    // How many requested launches this result settles.
    int64_t launches = 0;
  };
  std::vector<Result> results;
  std::vector<v1::JudgedCandidate> verdicts;
  // In place of rows, as in Findings.
  std::optional<std::string> activity;
};

using CommittedSink = std::function<void(const Committed&)>;

// Stores findings, and counts them towards their job, unless it has them
// already. See StoreResult for `for_one_host`.
Committed CommitFindings(Connection& connection, int64_t job_id,
                         Findings findings, bool for_one_host);

}  // namespace clharvest
