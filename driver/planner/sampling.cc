#include "driver/planner/sampling.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "driver/planner/guards.h"
#include "driver/planner/recipe.h"

namespace clharvest {
namespace {

// The combinations of edges along three dimensions could run into thousands.
constexpr int64_t kMaxEdgeUnits = 256;
// How many evenly spread units a sample takes. A whole group costs as much as a
// hundred work-items or so.
constexpr int64_t kGlanceItems = 48;
constexpr int64_t kThoroughItems = 128;
constexpr int64_t kGlanceGroups = 1;
constexpr int64_t kThoroughGroups = 3;
// The first unit's neighbours along each axis. These span a warp, and so show a
// race between items that differ only by a multiple of its width.
constexpr int64_t kNeighbours = 40;
// 2^64 divided by the golden ratio.
constexpr uint64_t kGoldenTurn = 0x9E3779B97F4A7C15;

class Sampler {
 public:
  Sampler(const Shape& shape, bool by_group)
      : shape_(shape), unit_(by_group ? shape.local : Point{1, 1, 1}) {}

  void Add(Point item, bool fair = false) {
    for (size_t d = 0; d < 3; ++d) {
      if (item[d] >= shape_.global[d]) return;
      item[d] -= item[d] % unit_[d];
    }
    const auto [place, is_new] = places_.emplace(item, sampling_.units.size());
    if (is_new) {
      sampling_.units.push_back(item);
      sampling_.fair.push_back(false);
    }
    if (fair) sampling_.fair[place->second] = true;
  }

  void AddCombinations(const std::array<std::vector<int64_t>, 3>& ids) {
    const Point counts = {std::ssize(ids[0]), std::ssize(ids[1]),
                          std::ssize(ids[2])};
    // From the far end, in case there are too many.
    for (int64_t i = 0; i < std::min(Volume(counts), kMaxEdgeUnits); ++i) {
      const Point at = PointAt(Volume(counts) - 1 - i, counts);
      Add({ids[0][static_cast<size_t>(at[0])],
           ids[1][static_cast<size_t>(at[1])],
           ids[2][static_cast<size_t>(at[2])]});
    }
  }

  // Multiples of the golden ratio are spread evenly however many are taken.
  void AddFair(int64_t number) {
    const uint64_t turn = static_cast<uint64_t>(number + 1) * kGoldenTurn;
    const auto items = static_cast<uint64_t>(Volume(shape_.global));
    Add(PointAt(static_cast<int64_t>(__uint128_t{turn} * items >> 64),
                shape_.global),
        true);
  }

  void AddAlongAxes(int64_t step) {
    for (size_t d = 0; d < 3; ++d) {
      Point item{};
      item[d] = step * unit_[d];
      Add(item);
    }
  }

  void RequireSoFar() { sampling_.required = sampling_.units.size(); }

  Sampling Take() { return std::move(sampling_); }

 private:
  const Shape& shape_;
  Point unit_;
  std::map<Point, size_t> places_;
  Sampling sampling_;
};

}  // namespace

Sampling ChooseUnits(const KernelFacts& facts, const v1::LaunchPlan& plan,
                     Effort effort, const std::vector<Point>& pinned) {
  if (effort == Effort::kWhole) return {};
  const bool thorough = effort == Effort::kThorough;
  const Shape shape = ShapeOf(plan);
  Sampler sampler(shape, facts.cooperative);
  // If there is time for one unit only, the last shows most: it is the first to
  // idle and the first to overrun.
  if (!thorough) sampler.Add(shape.Last());
  for (const Point& item : pinned) sampler.Add(item);
  sampler.RequireSoFar();
  sampler.Add({0, 0, 0});
  sampler.Add(shape.Last());
  if (thorough || !facts.cooperative) {
    std::array<std::vector<int64_t>, 3> edges;
    for (size_t d = 0; d < 3; ++d) {
      edges[d] = thorough ? EdgesAlong(d, facts, BindingsOf(facts, plan))
                          : std::vector<int64_t>{0, shape.global[d] - 1};
    }
    sampler.AddCombinations(edges);
  }
  if (thorough) sampler.RequireSoFar();
  const int64_t rounds = facts.cooperative
                             ? (thorough ? kThoroughGroups : kGlanceGroups)
                             : (thorough ? kThoroughItems : kGlanceItems);
  const int64_t items = Volume(shape.global);
  for (int64_t round = 0; round < rounds; ++round) {
    sampler.AddFair(round);
    if (round < kNeighbours) sampler.AddAlongAxes(round + 1);
    // Where data decides who writes, the last writer is near the end.
    if (thorough && round < items) {
      sampler.Add(PointAt(items - 1 - round, shape.global));
    }
  }
  return sampler.Take();
}

double ActiveFraction(const Sampling& sampling, const Trace& trace,
                      int64_t launch_items) {
  if (trace.writers.empty()) return 0;
  const auto writers = static_cast<double>(
      std::accumulate(trace.writers.begin(), trace.writers.end(), int64_t{0}));
  const double known = writers / static_cast<double>(launch_items);
  if (trace.items == launch_items) return known;
  const int64_t unit_items = trace.items / std::ssize(trace.writers);
  int64_t fair_items = 0;
  int64_t fair_writers = 0;
  for (size_t i = 0; i < trace.writers.size(); ++i) {
    if (i < sampling.fair.size() && sampling.fair[i]) {
      fair_items += unit_items;
      fair_writers += trace.writers[i];
    }
  }
  if (fair_items == 0) return writers / static_cast<double>(trace.items);
  return std::max(known, static_cast<double>(fair_writers) /
                             static_cast<double>(fair_items));
}

}  // namespace clharvest
