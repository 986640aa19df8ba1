#include "driver/planner/output/isolation.h"

#include <algorithm>

#include "driver/planner/recipe.h"

namespace clharvest {
namespace {

// These take a second or two.
constexpr int64_t kMostEvaluations = 10'000'000;

}  // namespace

Isolation::Isolation(const KernelFacts& facts, const v1::LaunchPlan& plan)
    : facts_(facts),
      plan_(plan),
      bindings_(BindingsOf(facts, plan)),
      unit_(facts.cooperative ? bindings_.shape.local : Point{1, 1, 1}) {}

bool Isolation::Holds(int argument, int64_t offset) {
  const Box all = {{}, bindings_.shape.Last()};
  std::vector<Box> writers;
  FindWriters(argument, Interval::Of(static_cast<double>(offset)), all,
              writers);
  if (writers.size() != 1) return false;
  const Box unit = writers.front();
  for (const Site& site : facts_.sites) {
    for (const int read : site.arguments) {
      if (site.writes ||
          plan_.arguments(read).argument().kind() != v1::Argument::GLOBAL)
        continue;
      FindWriters(read, Reach(site, unit), all, writers);
    }
  }
  return writers.size() == 1;
}

Interval Isolation::Reach(const Site& site, const Box& box) {
  ++evaluations_;
  bindings_.box = box;
  const Interval end = facts_.formulas.Evaluate(site.end, bindings_);
  return {end.low - static_cast<double>(site.bytes), end.high - 1};
}

void Isolation::FindWriters(int argument, Interval bytes, const Box& box,
                            std::vector<Box>& writers) {
  const auto may_write = [&](const Site& site) {
    if (!site.writes || std::ranges::count(site.arguments, argument) == 0)
      return false;
    const Interval reach = Reach(site, box);
    return reach.low <= bytes.high && reach.high >= bytes.low;
  };
  if (writers.size() > 1 || std::ranges::none_of(facts_.sites, may_write))
    return;
  if (evaluations_ > kMostEvaluations) return writers.resize(2);
  for (size_t d = 3; d-- > 0;) {
    const int64_t units = (box.last[d] - box.first[d] + 1) / unit_[d];
    if (units == 1) continue;
    Box low = box;
    Box high = box;
    high.first[d] += units / 2 * unit_[d];
    low.last[d] = high.first[d] - 1;
    FindWriters(argument, bytes, low, writers);
    return FindWriters(argument, bytes, high, writers);
  }
  if (writers.empty() || writers.front().first != box.first)
    writers.push_back(box);
}

}  // namespace clharvest
