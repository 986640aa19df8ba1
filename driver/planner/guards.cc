#include "driver/planner/guards.h"

#include <algorithm>
#include <cmath>

namespace clharvest {
namespace {

// Most bounds are passed as an int.
constexpr int64_t kLargestBound = (int64_t{1} << 31) - 1;

class Fitter {
 public:
  Fitter(const KernelFacts& facts, const Shape& shape)
      : facts_(facts), shape_(shape) {}

  // NaN if it is not known.
  double Excess(const Guard& guard, const Point& item,
                const std::vector<double>& values) const {
    const Interval excess = facts_.formulas.Evaluate(
        guard.excess, {shape_, item, [&](size_t slot, Interval /*offsets*/) {
                         return facts_.slots[slot].in_memory
                                    ? Interval{}
                                    : Interval::Of(values[slot]);
                       }});
    // The half tells < from <= whichever way round the comparison is.
    return excess.is_point() ? excess.low + 0.5 : std::nan("");
  }

  struct Demand {
    const Guard* guard;
    // 1 if the excess grows with the ids, else -1.
    double sign;
    std::vector<size_t> bounds;
  };

  // How far the last work-item is beyond the guard.
  double Overshoot(const Demand& demand,
                   const std::vector<double>& values) const {
    return demand.sign * Excess(*demand.guard, shape_.Last(), values);
  }

  // The slots that, by growing, let more work-items past the guard.
  Demand DemandOf(const Guard& guard, const std::set<size_t>& fitted,
                  std::vector<double> values) const {
    std::set<size_t> slots;
    facts_.formulas.CollectSlots(guard.excess, slots);
    // A window as wide as the range would pass its guards too.
    std::erase_if(slots, [&](size_t slot) {
      return !fitted.contains(slot) || !MayBound(facts_.uses[slot].meaning);
    });
    // A factor of 0 would hide what the others do.
    for (const size_t slot : slots) values[slot] = std::max(values[slot], 1.0);
    const double growth =
        Excess(guard, shape_.Last(), values) - Excess(guard, {0, 0, 0}, values);
    Demand demand{&guard, growth < 0 ? -1.0 : 1.0, {}};
    if (std::isnan(growth)) return demand;
    // Along a dimension of one work-item, see how it would grow with two.
    if (growth == 0) {
      Point next = shape_.Last();
      for (int64_t& id : next) ++id;
      const double beyond =
          Excess(guard, next, values) - Excess(guard, {0, 0, 0}, values);
      if (beyond < 0) demand.sign = -1;
    }
    // A margin would treat all work-items alike by turning all away.
    if (guard.idles_if == (demand.sign > 0)) return demand;
    const double before = Overshoot(demand, values);
    for (const size_t slot : slots) {
      const double kept = std::exchange(values[slot], kLargestBound);
      if (Overshoot(demand, values) < before) demand.bounds.push_back(slot);
      values[slot] = kept;
    }
    // In `x - padding < width`, the width is the bound. If both sides of this
    // guard vary, another may show which slot is the padding.
    const auto is_beside_id = [&](size_t slot) {
      return std::ranges::any_of(facts_.guards, [&](const Guard& other) {
        return (&other == &guard || guard.beside_id.empty()) &&
               other.beside_id.contains(slot);
      });
    };
    std::erase_if(demand.bounds, [&](size_t slot) {
      const Use& use = facts_.uses[slot];
      return is_beside_id(slot) && use.address && use.strides_ids == 0 &&
             !use.strides_loop && !use.divisor;
    });
    return demand;
  }

  // Raises the bounds together, as a width and a height should be.
  void Meet(const Demand& demand, std::vector<double>& values) const {
    const auto raised = [&](int64_t level) {
      std::vector<double> result = values;
      for (const size_t slot : demand.bounds) {
        result[slot] = std::max(result[slot], static_cast<double>(level));
      }
      return result;
    };
    const auto admits = [&](int64_t level) {
      return Overshoot(demand, raised(level)) < 0;
    };
    if (admits(0) || !admits(kLargestBound)) return;
    values = raised(FirstThat(0, kLargestBound, admits));
  }

 private:
  const KernelFacts& facts_;
  const Shape& shape_;
};

}  // namespace

std::set<size_t> FitToGuards(const KernelFacts& facts, const Shape& shape,
                             const std::set<size_t>& fitted,
                             std::vector<double>& values) {
  const Fitter fitter(facts, shape);
  std::vector<Fitter::Demand> demands;
  std::set<size_t> bounds;
  for (const Guard& guard : facts.guards) {
    Fitter::Demand demand = fitter.DemandOf(guard, fitted, values);
    bounds.insert(demand.bounds.begin(), demand.bounds.end());
    if (!demand.bounds.empty()) demands.push_back(std::move(demand));
  }
  for (const size_t slot : bounds) {
    // Some have a reason of their own to be as large as they are.
    const Use& use = facts.uses[slot];
    if (!use.splits_id && use.strides_ids == 0 &&
        use.meaning == Meaning::kUnknown)
      values[slot] = 1;
  }
  // Guards with one bound first, since they leave no choice. Raising one slot
  // can undo another's guard, so twice.
  std::ranges::stable_sort(demands, {}, [](const Fitter::Demand& demand) {
    return demand.bounds.size();
  });
  for (int pass = 0; pass < 2; ++pass) {
    for (const Fitter::Demand& demand : demands) fitter.Meet(demand, values);
  }
  return bounds;
}

std::vector<unsigned> BoundedDimensions(const KernelFacts& facts,
                                        const Shape& shape) {
  std::set<size_t> all;
  const std::vector<double> ones(facts.slots.size(), 1);
  for (size_t i = 0; i < ones.size(); ++i) all.insert(i);
  std::vector<unsigned> masks(ones.size());
  for (const Guard& guard : facts.guards) {
    for (const size_t slot :
         Fitter(facts, shape).DemandOf(guard, all, ones).bounds)
      masks[slot] |= facts.formulas[guard.excess].varies;
  }
  return masks;
}

std::vector<int64_t> EdgesAlong(size_t dimension, const KernelFacts& facts,
                                Bindings bindings) {
  const int64_t global = bindings.shape.global.at(dimension);
  const int64_t local = bindings.shape.local.at(dimension);
  std::set<int64_t> edges = {0, local - 1, global - local, global - 1};
  for (const Guard& guard : facts.guards) {
    if (facts.formulas[guard.excess].varies != 1U << dimension) continue;
    const auto holds = [&](int64_t id) {
      Point item{};
      item.at(dimension) = id;
      bindings.item = item;
      return facts.formulas.Evaluate(guard.excess, bindings).high < 0;
    };
    const bool first = holds(0);
    const auto turned = [&](int64_t id) { return holds(id) != first; };
    if (turned(local - 1)) {
      const int64_t turn = FirstThat(0, local - 1, turned);
      edges.insert(
          {turn - 1, turn, global - local + turn - 1, global - local + turn});
    } else if (turned(global - 1)) {
      const int64_t turn = FirstThat(0, global - 1, turned);
      edges.insert({turn - 1, turn});
    }
  }
  return {edges.begin(), edges.end()};
}

}  // namespace clharvest
