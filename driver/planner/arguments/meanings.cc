#include "driver/planner/arguments/meanings.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "base/strings.h"
#include "driver/planner/guards.h"
#include "model/launch/scalar_type.h"

namespace clharvest {
namespace {

// The probe's work-item is far from every edge, and its arguments are too large
// to clamp it. The loop in question is short, for the same reason.
constexpr Shape kProbeShape = {3, {4096, 1024, 64}, {64, 4, 2}};
constexpr Point kProbeItem = {70, 21, 5};
constexpr double kProbeValue = 100'003;
constexpr double kProbeTurns = 2;
// Unrolled code has thousands of accesses, and the first ones tell as much.
constexpr int kMostProbedSites = 64;

class Probe {
 public:
  explicit Probe(const KernelFacts& facts) : facts_(facts) {
    for (size_t i = 0; i < facts.slots.size(); ++i) {
      values_.push_back(facts.uses[i].loop_start
                            ? kProbeTurns
                            : kProbeValue + 2 * static_cast<double>(i));
    }
  }

  Probe With(size_t slot, double value) const {
    Probe other = *this;
    other.values_[slot] = value;
    return other;
  }

  Probe Moved(size_t dimension, int64_t items) const {
    Probe other = *this;
    other.item_[dimension] += items;
    return other;
  }

  Probe InTurn(TermId counter, double turn) const {
    Probe other = *this;
    other.pins_ = {{counter, turn}};
    return other;
  }

  // Loaded numbers count as 1. The result is NaN if the value is not known.
  double Of(TermId term) const {
    Bindings bindings{
        kProbeShape, item_, [&](size_t slot, Interval) {
          return Interval::Of(facts_.slots[slot].in_memory ? 1 : values_[slot]);
        }};
    bindings.pins = pins_;
    const Interval value = facts_.formulas.Evaluate(term, bindings);
    return value.is_point() ? value.low : std::nan("");
  }

  // Returns how much more the term is under `other`, or 0 if that is not known.
  double Rise(TermId term, const Probe& other) const {
    const double rise = other.Of(term) - Of(term);
    return std::isnan(rise) ? 0 : rise;
  }

 private:
  const KernelFacts& facts_;
  std::vector<double> values_;
  Point item_ = kProbeItem;
  std::vector<std::pair<TermId, double>> pins_;
};

// What a loop's counter does in the kernel's addresses.
struct Walk {
  // It moves some address just as an id does.
  bool slides = false;
  // Bit m is set if it moves an address that also moves with the groups along
  // the dimensions of the mask m, and no others.
  unsigned beside = 0;

  bool IsBeside(unsigned dimensions) const {
    return (beside >> dimensions & 1) != 0;
  }
};

Walk WalkOf(const KernelFacts& facts, const Loop& loop, const Probe& probe) {
  const Probe first = probe.InTurn(loop.counter, 1);
  const Probe next = probe.InTurn(loop.counter, 2);
  Walk walk;
  int probed = 0;
  for (const Site& site : facts.sites) {
    if (site.arguments.empty()) continue;
    const double stride = std::abs(first.Rise(site.end, next));
    if (stride == 0) continue;
    unsigned dimensions = 0;
    for (size_t d = 0; d < 3; ++d) {
      const auto group = static_cast<double>(kProbeShape.local[d]);
      const double rise =
          first.Rise(site.end, first.Moved(d, kProbeShape.local[d]));
      if (rise != 0) dimensions |= 1U << d;
      walk.slides = walk.slides || std::abs(rise) == stride * group;
    }
    walk.beside |= 1U << dimensions;
    if (++probed == kMostProbedSites) break;
  }
  return walk;
}

// For a loop whose turns the work-items share out.
Meaning MeaningOfSharedLoop(const Loop& loop, const Probe& probe) {
  const double step = probe.Of(loop.step);
  for (size_t d = 0; d < 3; ++d) {
    if (step == static_cast<double>(kProbeShape.global[d]))
      return Meaning::kElementsOfAll;
    if (step == static_cast<double>(kProbeShape.local[d]))
      return Meaning::kElementsOfGroup;
  }
  return Meaning::kUnknown;
}

Meaning MeaningInLoop(const KernelFacts& facts, const Loop& loop, size_t slot) {
  const Term& counter = facts.formulas[loop.counter];
  const TermId start = counter.operands[0];
  const TermId last = counter.operands[1];
  const Probe probe = Probe(facts).With(slot, kProbeTurns);
  const Probe longer = probe.With(slot, kProbeTurns + 1);
  const double start_rise = probe.Rise(start, longer);
  const double last_rise = probe.Rise(last, longer);
  if (start_rise * last_rise < 0) return Meaning::kRadius;
  bool is_window = false;
  for (size_t d = 0; d < 3; ++d) {
    const Probe beside = probe.Moved(d, 1);
    is_window = is_window || (probe.Rise(start, beside) == 1 &&
                              probe.Rise(last, beside) == 1);
  }
  if (is_window && last_rise > start_rise) return Meaning::kTaps;
  if (facts.formulas[start].varies != 0 && facts.formulas[last].varies == 0)
    return MeaningOfSharedLoop(loop, probe);
  if (counter.varies != 0) return Meaning::kUnknown;
  const Walk walk = WalkOf(facts, loop, probe);
  if (walk.slides)
    return std::abs(last_rise) > 1 ? Meaning::kRadius : Meaning::kTaps;
  if (walk.IsBeside(1) && walk.IsBeside(2)) return Meaning::kDepth;
  if ((facts.uses[slot].strides_ids & 3) == 3) return Meaning::kChannels;
  return walk.beside > 1 ? Meaning::kRowLength : Meaning::kUnknown;
}

Meaning MeaningOfName(const std::string& name) {
  static const RE2 radius("radius|halo|half_?(win|size|width)|^rad$");
  static const RE2 taps(
      "taps|k_?size|^k_?[whxy]$|"
      "(kernel|filter|mask|window|win|pool|patch|template)_?(size|len|dim|"
      "rows|cols|[whxyd]$|width|height)");
  static const RE2 channels("chan|components|^[sd]?cn$");
  const std::string lower = Lowercase(name);
  return RE2::PartialMatch(lower, radius)     ? Meaning::kRadius
         : RE2::PartialMatch(lower, taps)     ? Meaning::kTaps
         : RE2::PartialMatch(lower, channels) ? Meaning::kChannels
                                              : Meaning::kUnknown;
}

}  // namespace

void NoteMeanings(KernelFacts& facts) {
  std::vector<Meaning> meanings(facts.slots.size());
  for (const Loop& loop : facts.loops) {
    std::set<size_t> slots;
    for (const TermId end : facts.formulas[loop.counter].operands)
      facts.formulas.CollectSlots(end, slots);
    for (const size_t slot : slots) {
      if (facts.uses[slot].loop_bound)
        meanings[slot] =
            std::max(meanings[slot], MeaningInLoop(facts, loop, slot));
    }
  }
  const std::vector<unsigned> bounded = BoundedDimensions(facts, kProbeShape);
  for (size_t i = 0; i < meanings.size(); ++i) {
    const Slot& slot = facts.slots[i];
    Use& use = facts.uses[i];
    if (slot.in_memory || IsFloat(slot.field.scalar_type()) || !use.steers())
      continue;
    const Meaning named =
        MeaningOfName(slot.field.name().empty()
                          ? facts.signature.arguments(slot.argument).name()
                          : slot.field.name());
    // One that bounds the work-items is an extent, whatever else it ends. A
    // window's size is in such guards too, but is also added to addresses.
    const bool is_extent = bounded[i] != 0 && meanings[i] != Meaning::kRadius &&
                           meanings[i] != Meaning::kElementsOfAll &&
                           meanings[i] != Meaning::kElementsOfGroup &&
                           (meanings[i] != Meaning::kTaps ||
                            use.strides_ids != 0 || use.splits_id);
    use.meaning = is_extent ? Meaning::kUnknown : meanings[i];
    if (named != Meaning::kUnknown && use.meaning <= Meaning::kRowLength &&
        (!is_extent || named == Meaning::kRadius))
      use.meaning = named;
  }
}

}  // namespace clharvest
