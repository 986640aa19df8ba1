// The final of a tuning. The finalists are timed in turns, so that a change in
// the machine's speed meets them all alike. The one that did best has had some
// luck, so its figures come from further runs that played no part in choosing
// it.
#pragma once

#include <deque>
#include <vector>

#include "driver/tasks/checks/candidate_judge.h"

namespace clharvest {

// Takes `runs` timed runs of each finalist that still matches after its Try(),
// and returns the standing of each.
StatusOr<std::vector<v1::CandidateVerdict::Standing>> RunFinal(
    std::deque<CandidateJudge>& finalists, int64_t runs);

}  // namespace clharvest
