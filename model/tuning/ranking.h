// Decides which variants of a tuning reach its final, and which of them wins.
// Pure functions.
#pragma once

#include <map>
#include <vector>

#include "clharvest/v1/check.pb.h"
#include "model/statistics.h"

namespace clharvest {

// Takes the speed-ups of the variants that match, by their places, and returns
// the places of the few that may be the fastest.
std::vector<int> ChooseFinalists(const std::map<int, MedianEstimate>& speedups);

// Takes each finalist's times in any unit, of which the nth were all taken in
// one turn, and returns its standing. One without times is REJECTED. If any has
// times, one is the WINNER.
std::vector<v1::CandidateVerdict::Standing> RankFinalists(
    const std::vector<std::vector<double>>& times);

}  // namespace clharvest
