#include "model/tuning/ranking.h"

#include <algorithm>
#include <optional>

namespace clharvest {
namespace {

constexpr size_t kMostFinalists = 6;
// A brief timing is seldom off by this factor, unless its interval says so.
constexpr double kScreeningMargin = 1.5;
// A smaller difference does not last from one sitting to the next.
constexpr double kLeastDifference = 1.02;
constexpr double kTieConfidence = 0.99;

// Ratios within a turn cancel the drift of the machine's speed.
MedianEstimate RatioOf(const std::vector<double>& times,
                       const std::vector<double>& others) {
  std::vector<double> ratios;
  for (size_t i = 0; i < std::min(times.size(), others.size()); ++i)
    ratios.push_back(times[i] / others[i]);
  return EstimateMedian(ratios, kTieConfidence);
}

}  // namespace

std::vector<int> ChooseFinalists(
    const std::map<int, MedianEstimate>& speedups) {
  std::vector<int> places;
  places.reserve(speedups.size());
  for (const auto& [place, speedup] : speedups) places.push_back(place);
  std::ranges::stable_sort(
      places, {}, [&](int place) { return -speedups.at(place).median; });
  if (places.empty()) return places;
  const MedianEstimate best = speedups.at(places.front());
  std::erase_if(places, [&](int place) {
    const MedianEstimate& own = speedups.at(place);
    return own.median * kScreeningMargin < best.median &&
           own.high.value_or(own.median) < best.low.value_or(best.median);
  });
  places.resize(std::min(places.size(), kMostFinalists));
  return places;
}

std::vector<v1::CandidateVerdict::Standing> RankFinalists(
    const std::vector<std::vector<double>>& times) {
  // The winner is the one whose worst comparison with another is the best.
  std::optional<size_t> winner;
  double least = 0;
  for (size_t i = 0; i < times.size(); ++i) {
    if (times[i].empty()) continue;
    double worst = 0;
    for (size_t other = 0; other < times.size(); ++other) {
      if (other != i && !times[other].empty())
        worst = std::max(worst, RatioOf(times[i], times[other]).median);
    }
    if (winner && worst >= least) continue;
    winner = i;
    least = worst;
  }
  std::vector standings(times.size(), v1::CandidateVerdict::REJECTED);
  if (!winner) return standings;
  for (size_t i = 0; i < times.size(); ++i) {
    if (times[i].empty()) continue;
    standings[i] =
        RatioOf(times[i], times[*winner]).low.value_or(0) > kLeastDifference
            ? v1::CandidateVerdict::SLOWER
            : v1::CandidateVerdict::TIED;
  }
  standings[*winner] = v1::CandidateVerdict::WINNER;
  return standings;
}

}  // namespace clharvest
