#include "driver/planner/arguments/meanings.h"

#include <re2/re2.h>

#include <algorithm>
#include <bit>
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
// No kernel is written for a smaller group.
constexpr double kLeastGroup = 16;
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

  // Returns how far the term moves from one group to the next, along all axes.
  double RiseByGroups(TermId term) const {
    double rise = 0;
    for (size_t d = 0; d < 3; ++d)
      rise += std::abs(Rise(term, Moved(d, kProbeShape.local[d])));
    return rise;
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

// For a loop whose turns the work-items share out. A step that is an argument
// or a large constant stands for the range.
Meaning MeaningOfSharedLoop(const KernelFacts& facts, const Loop& loop,
                            const Probe& probe) {
  const double step = probe.Of(loop.step);
  for (size_t d = 0; d < 3; ++d) {
    if (step == static_cast<double>(kProbeShape.global[d]))
      return Meaning::kElementsOfAll;
    if (step == static_cast<double>(kProbeShape.local[d]))
      return Meaning::kElementsOfGroup;
  }
  std::set<size_t> slots;
  facts.formulas.CollectSlots(loop.step, slots);
  const bool suits_a_range =
      !slots.empty() ||
      (facts.formulas[loop.step].is_fixed && step >= kLeastGroup);
  return suits_a_range && probe.RiseByGroups(loop.counter) != 0
             ? Meaning::kElementsOfAll
             : Meaning::kUnknown;
}

// For a slot in the step of a loop that starts at the work-item's place in the
// range.
Meaning MeaningInStep(const KernelFacts& facts, const Loop& loop, size_t slot) {
  const Probe probe = Probe(facts).With(slot, 1);
  const double start = probe.Rise(loop.counter, probe.Moved(0, 1));
  const double step = probe.Rise(loop.step, probe.With(slot, 2));
  if (start <= 0 || step <= 0 || probe.RiseByGroups(loop.counter) == 0 ||
      facts.uses[slot].strides_ids != 0 || facts.uses[slot].loop_bound)
    return Meaning::kUnknown;
  return step > start ? Meaning::kGroupCount : Meaning::kItemCount;
}

// For a slot that multiplies the ids in a guard, as in `id * slot + k < n`. It
// is no pitch, since the product is a coordinate.
Meaning MeaningInGuards(const KernelFacts& facts, size_t slot) {
  const Probe probe = Probe(facts).With(slot, kProbeTurns);
  const Probe longer = probe.With(slot, kProbeTurns + 1);
  for (const Guard& guard : facts.guards) {
    std::set<size_t> slots;
    facts.formulas.CollectSlots(guard.excess, slots);
    const unsigned varies = facts.formulas[guard.excess].varies;
    if (slots.size() < 2 || !slots.contains(slot) ||
        std::popcount(varies) != 1 ||
        longer.RiseByGroups(guard.excess) <= probe.RiseByGroups(guard.excess))
      continue;
    if (!facts.uses[slot].loop_bound) return Meaning::kSpacing;
    const auto d = static_cast<size_t>(std::countr_zero(varies));
    const bool moves_items = longer.Rise(guard.excess, longer.Moved(d, 1)) !=
                             probe.Rise(guard.excess, probe.Moved(d, 1));
    // A group's share may count rounds of the group, or elements.
    const bool counts_rounds =
        longer.RiseByGroups(guard.excess) - probe.RiseByGroups(guard.excess) >=
        kLeastGroup;
    return moves_items || counts_rounds ? Meaning::kShareOfItem
                                        : Meaning::kShareOfGroup;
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
    return MeaningOfSharedLoop(facts, loop, probe);
  if (counter.varies != 0)
    return longer.RiseByGroups(start) > probe.RiseByGroups(start)
               ? Meaning::kRowLength
               : Meaning::kUnknown;
  const Walk walk = WalkOf(facts, loop, probe);
  if (walk.slides)
    return std::abs(last_rise) > 1 ? Meaning::kRadius : Meaning::kTaps;
  if (walk.IsBeside(1) && walk.IsBeside(2)) return Meaning::kDepth;
  if ((facts.uses[slot].strides_ids & 3) == 3) return Meaning::kChannels;
  return walk.beside > 1 ? Meaning::kRowLength : Meaning::kUnknown;
}

Meaning MeaningOfName(const KernelFacts& facts, const Slot& slot) {
  static const std::array<std::pair<RE2, Meaning>, 7> names = {{
      {"radius|halo|half_?(win|size|width)|^rad$", Meaning::kRadius},
      {"taps|k_?size|^k_?[whxy]$|"
       "(kernel|filter|mask|window|win|pool|patch|template)_?"
       "(size|len|dim|rows|cols|[whxyd]$|width|height)",
       Meaning::kTaps},
      {"dilat", Meaning::kSpacing},
      {"offset", Meaning::kOffset},
      {"chan|components|^[sd]?cn$", Meaning::kChannels},
      {"width|cols$|columns$|(end|max)_?x$", Meaning::kWidth},
      {"height|rows$|(end|max)_?y$", Meaning::kHeight},
  }};
  const std::string name =
      Lowercase(slot.field.name().empty()
                    ? facts.signature.arguments(slot.argument).name()
                    : slot.field.name());
  for (const auto& [pattern, meaning] : names) {
    if (RE2::PartialMatch(name, pattern)) return meaning;
  }
  return Meaning::kUnknown;
}

std::vector<Meaning> MeaningsInLoops(const KernelFacts& facts) {
  std::vector<Meaning> meanings(facts.slots.size());
  for (size_t i = 0; i < meanings.size(); ++i) {
    if (facts.uses[i].strides_ids != 0) meanings[i] = MeaningInGuards(facts, i);
  }
  for (const Loop& loop : facts.loops) {
    std::set<size_t> slots;
    facts.formulas.CollectSlots(loop.step, slots);
    for (const size_t slot : std::exchange(slots, {}))
      meanings[slot] =
          std::max(meanings[slot], MeaningInStep(facts, loop, slot));
    for (const TermId end : facts.formulas[loop.counter].operands)
      facts.formulas.CollectSlots(end, slots);
    for (const size_t slot : slots) {
      if (facts.uses[slot].loop_bound)
        meanings[slot] =
            std::max(meanings[slot], MeaningInLoop(facts, loop, slot));
    }
  }
  for (const Loop& loop : facts.loops) {
    if (!facts.cooperative || loop.writes) continue;
    std::set<size_t> slots;
    facts.formulas.CollectSlots(facts.formulas[loop.counter].operands[1],
                                slots);
    for (const size_t slot : slots) {
      if (meanings[slot] == Meaning::kElementsOfAll)
        meanings[slot] = Meaning::kTermsOfAll;
    }
  }
  // Where such loops nest, they go over a tile.
  std::set<size_t> sides;
  for (const Block& block : facts.blocks) {
    std::set<size_t> around = block.loop_ends;
    std::erase_if(around, [&](size_t slot) {
      return meanings[slot] != Meaning::kElementsOfGroup;
    });
    if (around.size() > 1) sides.merge(around);
  }
  for (const size_t slot : sides) meanings[slot] = Meaning::kTileSide;
  return meanings;
}

// Returns the meaning that holds, of those that a slot's loops and its name
// suggest. `is_bound` says whether it can bound the work-items.
Meaning Reconcile(const Use& use, bool is_bound, Meaning in_loops,
                  Meaning named) {
  // A window's size is in guards too, but a pitch is no window.
  const bool is_pitch = use.strides_ids != 0 || use.splits_id;
  if (is_bound &&
      (in_loops == Meaning::kRowLength || in_loops == Meaning::kChannels ||
       (in_loops == Meaning::kTaps && is_pitch)))
    in_loops = Meaning::kUnknown;
  if (use.scales && use.strides_ids != 0 && !use.loop_bound && !is_bound)
    return (use.strides_ids & 1) != 0 ? Meaning::kWidth : Meaning::kHeight;
  if (in_loops > Meaning::kRowLength) return in_loops;
  if (named == Meaning::kWidth || named == Meaning::kHeight)
    return is_bound || is_pitch || in_loops != Meaning::kUnknown ? in_loops
                                                                 : named;
  if (named == Meaning::kOffset)
    return is_pitch || use.divisor || use.loop_step ? in_loops : named;
  return named == Meaning::kUnknown || (is_bound && named != Meaning::kRadius)
             ? in_loops
             : named;
}

}  // namespace

void NoteMeanings(KernelFacts& facts) {
  const std::vector<Meaning> in_loops = MeaningsInLoops(facts);
  const std::vector<unsigned> bounded = BoundedDimensions(facts, kProbeShape);
  for (size_t i = 0; i < in_loops.size(); ++i) {
    const Slot& slot = facts.slots[i];
    Use& use = facts.uses[i];
    use.bounds_ids = bounded[i];
    if (!slot.in_memory && !IsFloat(slot.field.scalar_type()) && use.steers())
      use.meaning = Reconcile(use, bounded[i] != 0, in_loops[i],
                              MeaningOfName(facts, slot));
  }
}

}  // namespace clharvest
