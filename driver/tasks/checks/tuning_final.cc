#include "driver/tasks/checks/tuning_final.h"

#include <algorithm>

#include "model/tuning/ranking.h"

namespace clharvest {
namespace {

// The finalist goes before the reference in one pair, and after it in the
// other.
constexpr int64_t kPairsInATurn = 2;

}  // namespace

StatusOr<std::vector<v1::CandidateVerdict::Standing>> RunFinal(
    std::deque<CandidateJudge>& finalists, int64_t runs) {
  for (int64_t taken = 0; finalists.size() > 1 && taken < runs;
       taken += kPairsInATurn) {
    for (CandidateJudge& finalist : finalists) {
      if (finalist.matches())
        RETURN_IF_ERROR(finalist.Time(std::min(kPairsInATurn, runs - taken)));
    }
  }
  while (true) {
    std::vector<std::vector<double>> times;
    for (const CandidateJudge& finalist : finalists) {
      times.emplace_back();
      // One that is alone has needed no turns, so any time will do.
      if (finalist.matches())
        times.back() =
            finalists.size() > 1 ? finalist.RelativeTimes() : std::vector{1.0};
    }
    const auto standings = RankFinalists(times);
    const auto first =
        std::ranges::find(standings, v1::CandidateVerdict::WINNER);
    if (first == standings.end()) return standings;
    CandidateJudge& winner = finalists.begin()[first - standings.begin()];
    winner.ForgetTimes();
    RETURN_IF_ERROR(winner.Time(runs));
    if (winner.matches()) return standings;
  }
}

}  // namespace clharvest
