#include "driver/planner/arguments/strides.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "driver/planner/guards.h"

namespace clharvest {
namespace {

constexpr int64_t kLargestStride = (int64_t{1} << 31) - 1;
// A multiple of every access's size, which no division in an address rounds to
// nothing.
constexpr double kTrialStride = 1 << 12;

// The accesses to one argument that a stride moves.
struct Spanned {
  Interval bytes = {HUGE_VAL, -HUGE_VAL};
  int64_t alignment = 1;
  // One of the accesses, and what the stride multiplies in it.
  TermId end = 0;
  TermId index = 0;
};

class Packer {
 public:
  Packer(const KernelFacts& facts, const Shape& shape,
         std::vector<double>& values)
      : facts_(facts), values_(values) {
    bindings_ = {shape, std::nullopt, [&](size_t slot, Interval /*offsets*/) {
                   return facts_.slots[slot].in_memory
                              ? Interval{}
                              : Interval::Of(values_[slot]);
                 }};
    bindings_.stops_open_loops = true;
  }

  // Returns false if the stride moves nothing yet, or spans what is not known.
  // Its value is 0 then.
  bool Fit(size_t slot) {
    // What is known of the other accesses may be only a corner of the array.
    double least = 0;
    std::map<int, Spanned> spans;
    for (const size_t place : facts_.uses[slot].strided_sites) {
      const Site& site = facts_.sites[place];
      const Interval end = InFirstRow(slot, site.end);
      if (!std::isfinite(end.high - end.low)) {
        if (bindings_.shape.dimensions > 1)
          least = std::max(least, static_cast<double>(
                                      site.bytes * bindings_.shape.global[0]));
        continue;
      }
      const std::vector<TermId>& indices = facts_.uses[slot].strided;
      const auto index = std::ranges::find_if(indices, [&](TermId term) {
        return Step(slot, kTrialStride, site.end, term) > 0;
      });
      if (index == indices.end()) continue;
      Spanned& span = spans[site.arguments.front()];
      span.bytes = {
          std::min(span.bytes.low, end.low - static_cast<double>(site.bytes)),
          std::max(span.bytes.high, end.high)};
      span.alignment = std::max(span.alignment, site.bytes & -site.bytes);
      span.end = site.end;
      span.index = *index;
    }
    int64_t stride = 0;
    for (const auto& entry : spans) {
      const Spanned& span = entry.second;
      const auto unit = static_cast<double>(span.alignment);
      const double wanted =
          std::ceil(std::max(span.bytes.high - span.bytes.low, least) / unit) *
          unit;
      stride =
          std::max(stride, FirstThat(0, kLargestStride, [&](int64_t value) {
                     return Step(slot, static_cast<double>(value), span.end,
                                 span.index) >= wanted;
                   }));
    }
    values_[slot] = stride == kLargestStride ? 0 : static_cast<double>(stride);
    return values_[slot] != 0;
  }

 private:
  // Returns where an access ends if all that the stride multiplies is 0. The
  // stride is 1 meanwhile, since the kernel may also divide by it.
  Interval InFirstRow(size_t slot, TermId end) {
    Bindings row = bindings_;
    for (const TermId index : facts_.uses[slot].strided)
      row.pins.emplace_back(index, 0);
    values_[slot] = 1;
    const Interval ends = facts_.formulas.Evaluate(end, row);
    values_[slot] = 0;
    return ends;
  }

  // Returns how far an address moves when `index` grows by one.
  double Step(size_t slot, double stride, TermId end, TermId index) {
    Bindings at = bindings_;
    at.item = Point{};
    at.pins = {{index, 0}};
    values_[slot] = stride;
    const double first = facts_.formulas.Evaluate(end, at).low;
    at.pins = {{index, 1}};
    const double step = facts_.formulas.Evaluate(end, at).low - first;
    values_[slot] = 0;
    return std::isfinite(step) ? step : 0;
  }

  const KernelFacts& facts_;
  std::vector<double>& values_;
  Bindings bindings_;
};

}  // namespace

void FitStrides(const KernelFacts& facts, const Shape& shape,
                const std::set<size_t>& free, std::vector<double>& values) {
  std::vector<size_t> pending;
  for (const size_t slot : free) {
    const Use& use = facts.uses[slot];
    if (!use.strided_sites.empty() && !use.loop_bound && !use.splits_id &&
        use.meaning == Meaning::kUnknown)
      pending.push_back(slot);
  }
  // Neighbouring work-items get neighbouring elements, and loops come last.
  std::ranges::stable_sort(pending, {}, [&](size_t slot) {
    const unsigned ids = facts.uses[slot].strides_ids;
    return std::tuple(ids == 0, ids);
  });
  const std::vector<double> guesses = values;
  for (const size_t slot : pending) values[slot] = 0;
  Packer packer(facts, shape, values);
  // In (z * h + y) * w, h moves nothing until w is set.
  for (auto next = pending.begin(); next != pending.end();) {
    if (packer.Fit(*next)) {
      pending.erase(next);
      next = pending.begin();
    } else {
      ++next;
    }
  }
  for (const size_t slot : pending) values[slot] = guesses[slot];
}

}  // namespace clharvest
