#include "driver/judging/trials/other_shapes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>

#include "model/launch/launch_size.h"
#include "model/launch/workload.h"

namespace clharvest {
namespace {

using Role = v1::FieldRole;
using Extents = std::array<double, 3>;

// So many groups and so many more work-items.
struct Extent {
  double groups = 0;
  double more = 0;
};

enum class Counts { kSame, kOdd, kMore, kOne, kFew, kRound, kLong, kLonger };

struct ShapeRecipe {
  std::array<Extent, 3> extents;
  Counts counts = Counts::kSame;
  // The range has groups that lie wholly beyond the bounds.
  bool has_idle_groups = false;
  // Rows are padded, and offsets are not 0.
  bool pads = false;
  // The first extent counts from the given one. Where it may not grow, the
  // range stays and the bound falls just short of it.
  bool is_larger = false;
};

constexpr ShapeRecipe kFewItems = {{{{0, 6}, {0, 4}, {0, 3}}}, Counts::kFew};
constexpr std::array<ShapeRecipe, 9> kShapeRecipes = {{
    {{{{2, 3}, {1, 5}, {1, 1}}}, Counts::kOdd},
    {{{{1, -1}, {2, 1}, {1, -1}}}, Counts::kMore},
    {{{{0, 1}, {0, 1}, {0, 1}}}, Counts::kOne},
    kFewItems,
    {.extents = {{{1, 1}, {1, -1}, {1, 0}}}, .has_idle_groups = true},
    {{{{2, 0}, {1, 0}, {1, 0}}}, Counts::kRound},
    {{{{0, 3}, {0, 2}, {0, 1}}}, Counts::kLong},
    {.extents = {{{1, 2}, {1, 1}, {1, 0}}}, .pads = true},
    {.extents = {{{1, 1}, {1, 0}, {1, 0}}}, .is_larger = true},
}};

// These are prime, and more than the usual groups or than the largest.
double LongCount(Counts counts) {
  return counts == Counts::kLonger ? 1031 : 263;
}
// Offsets and pitches keep any vector's alignment, even if they count bytes.
constexpr double kPadding = 16;
// A larger launch than this is not made larger still.
constexpr int64_t kMostItemsToEnlarge = 16384;

double RoundUp(double number, double unit) {
  return std::max(std::ceil(number / unit), 1.0) * unit;
}

// `rank` tells a kernel's counts apart, so that no two are equal.
double CountFor(Counts counts, double value, size_t rank, bool may_grow) {
  constexpr std::array<double, 4> kOddCounts = {13, 11, 7, 9};
  const double less = std::max(value - 1 - static_cast<double>(rank), 1.0);
  switch (counts) {
    case Counts::kSame:
      return value;
    case Counts::kOdd:
      return std::min(kOddCounts[rank % kOddCounts.size()], less);
    case Counts::kMore:
      return may_grow ? std::min(2 * value, value + 16) + 6 +
                            4 * static_cast<double>(rank)
                      : less;
    case Counts::kOne:
      return 1;
    case Counts::kFew:
      return std::min(value, 2 + static_cast<double>(rank % 2));
    case Counts::kRound:
      return may_grow ? (rank == 0 ? 64 : 32) : std::ceil(value / 2);
    case Counts::kLong:
    case Counts::kLonger:
      return rank > 0   ? std::min(value, 3.0)
             : may_grow ? std::max(LongCount(counts), value + 3)
                        : less;
  }
  return value;
}

bool IsIntegerValue(const KernelInput& input) {
  return input.is_value && !input.is_float();
}

bool IsCount(const KernelInput& input) {
  return input.use.ends_loop() || input.use.role() == Role::WIDTH ||
         input.use.role() == Role::DIVISOR;
}

// Makes one other shape. In a sequence, only the steps that have the first
// one's range change theirs, and values of one name and number change together.
class Reshaper {
 public:
  Reshaper(const v1::LaunchPlan& plan, const std::vector<KernelInput>& inputs,
           Latitude latitude)
      : plan_(plan),
        first_(StepOf(plan, 0)),
        inputs_(inputs),
        latitude_(latitude),
        dimensions_(static_cast<size_t>(first_.global_shape_size())),
        bounded_(BoundedDimensions(inputs)) {
    std::copy(first_.global_shape().begin(), first_.global_shape().end(),
              range_.begin());
    std::copy(first_.local_shape().begin(), first_.local_shape().end(),
              group_.begin());
    extents_ = range_;
  }

  void ChooseExtents(const ShapeRecipe& recipe) {
    has_idle_groups_ = recipe.has_idle_groups;
    for (size_t d = 0; d < dimensions_; ++d) {
      const auto [groups, more] = recipe.extents[d];
      double extent = std::max(groups * group_[d] + more, 1.0) +
                      (recipe.is_larger && d == 0 ? range_[0] : 0);
      if (!IsBounded(d))
        extent = latitude_ == Latitude::kBlind ? range_[d]
                                               : RoundUp(extent, group_[d]);
      if (latitude_ != Latitude::kAny && extent >= range_[d])
        extent = IsBounded(d) ? std::max(range_[d] - std::abs(more), 1.0)
                              : range_[d];
      extents_[d] = extent;
    }
    KeepSquare();
    std::array<double, 3> bounds_before{};
    for (const KernelInput& input : inputs_) {
      if (!IsIntegerValue(input) || !IsReshaped(input.step)) continue;
      if (const unsigned spanned = SpannedDimensions(input))
        Change(input, extents_[Lowest(spanned)]);
      if (input.use.bounded_dimensions() == 0 || IsChanged(input)) continue;
      const size_t d = Lowest(input.use.bounded_dimensions());
      const double scale = ValueOf(plan_, input) / range_[d];
      // A bound that counts several elements for each work-item leaves a tail.
      const double tail = recipe.extents[d].more == 0
                              ? 0
                              : bounds_before[d]++ + (scale >= 2 ? 1 : 0);
      if (scale > 0)
        Change(input, std::max(std::round(extents_[d] * scale) - tail, 1.0));
    }
  }

  void ChooseCounts(Counts counts) {
    size_t rank = 0;
    for (const KernelInput& input : inputs_) {
      if (!IsIntegerValue(input) || !IsCount(input) ||
          !IsReshaped(input.step) || SpannedDimensions(input) != 0)
        continue;
      const double value = ValueOf(plan_, input);
      if (input.use.bounded_dimensions() != 0) {
        // It ends a loop that the work-items of a group share.
        if (counts >= Counts::kLong && input.use.ends_loop() &&
            latitude_ == Latitude::kAny && value <= group_[0])
          numbers_[KeyOf(input)] = LongCount(counts);
      } else if (value >= 1 && !IsChanged(input) &&
                 (latitude_ != Latitude::kBlind ||
                  input.use.role() == Role::LOOP_BOUND)) {
        Change(input,
               CountFor(counts, value, rank++, latitude_ == Latitude::kAny));
      }
    }
  }

  void Pad() {
    double padding = 0;
    for (const KernelInput& input : inputs_) {
      if (IsPlacement(input))
        Change(input, RoundUp(ValueOf(plan_, input) * Growth(input) +
                                  (padding += kPadding),
                              kPadding));
    }
  }

  void Change(const KernelInput& input, double number) {
    numbers_.try_emplace(KeyOf(input), number);
  }

  v1::LaunchPlan Finish() {
    // A row's pitch must hold the longer row.
    for (const KernelInput& input : inputs_) {
      if (IsPlacement(input) && Growth(input) > 1)
        Change(input, RoundUp(ValueOf(plan_, input) * Growth(input), kPadding));
    }
    v1::LaunchPlan changed = plan_;
    for (const KernelInput& input : inputs_) {
      if (input.is_value && IsChanged(input))
        SetValue(input, numbers_.at(KeyOf(input)), changed);
    }
    for (int step = 0; step < StepCount(plan_); ++step) {
      for (size_t d = 0; d < dimensions_ && IsReshaped(step); ++d)
        MutableStep(changed, step)
            .set_global_shape(static_cast<int>(d),
                              static_cast<int64_t>(RoundUp(
                                  RangeAlong(d),
                                  static_cast<double>(
                                      StepOf(plan_, step)
                                          .local_shape(static_cast<int>(d))))));
    }
    return changed;
  }

 private:
  using Key = std::pair<std::string, double>;

  Key KeyOf(const KernelInput& input) const {
    return {input.name, input.is_float() ? 0 : ValueOf(plan_, input)};
  }
  bool IsChanged(const KernelInput& input) const {
    return numbers_.contains(KeyOf(input));
  }
  bool IsBounded(size_t d) const { return (bounded_ >> d & 1) != 0; }
  static size_t Lowest(unsigned mask) {
    return static_cast<size_t>(std::countr_zero(mask)) % 3;
  }

  bool IsReshaped(int step) const {
    return std::ranges::equal(StepOf(plan_, step).global_shape(),
                              first_.global_shape());
  }

  // Whether it is an offset or a pitch that may be changed.
  bool IsPlacement(const KernelInput& input) const {
    return IsIntegerValue(input) && !input.use.ends_loop() &&
           latitude_ != Latitude::kBlind && SpannedDimensions(input) == 0 &&
           (input.use.role() == Role::STRIDE ||
            input.use.role() == Role::OFFSET);
  }

  // Where no guard bounds a dimension, a value that equals its extent is taken
  // to be that extent. A width multiplies the ids of the other dimensions.
  unsigned SpannedDimensions(const KernelInput& input) const {
    if (input.use.bounded_dimensions() != 0 || !input.steers()) return 0;
    unsigned equal = 0;
    for (size_t d = 0; d < dimensions_; ++d) {
      if (!IsBounded(d) && range_[d] > 1 && ValueOf(plan_, input) == range_[d])
        equal |= 1U << d;
    }
    const unsigned across = equal & ~input.use.strided_dimensions();
    return across != 0 ? across : equal;
  }

  // Dimensions that one value spans keep one extent.
  void KeepSquare() {
    const double unit = std::ranges::max(group_);
    for (const KernelInput& input : inputs_) {
      const unsigned spanned =
          IsIntegerValue(input) ? SpannedDimensions(input) : 0;
      if (std::popcount(spanned) < 2) continue;
      double extent = RoundUp(extents_[Lowest(spanned)], unit);
      if (latitude_ != Latitude::kAny)
        extent = std::min(extent, range_[Lowest(spanned)]);
      for (size_t d = 0; d < dimensions_; ++d) {
        if ((spanned >> d & 1) != 0) extents_[d] = extent;
      }
    }
  }

  // Returns the share of the given range that the new bounds need. The bounds
  // of one dimension may be factors, as in `id < width * height`.
  double ShareAlong(size_t d) const {
    if (!IsBounded(d)) return extents_[d] / range_[d];
    double greatest = 0;
    double product = 1;
    for (const KernelInput& input : inputs_) {
      if (!IsIntegerValue(input) || !IsReshaped(input.step) ||
          (input.use.bounded_dimensions() >> d & 1) == 0 ||
          ValueOf(plan_, input) <= 0)
        continue;
      const double share =
          IsChanged(input) ? numbers_.at(KeyOf(input)) / ValueOf(plan_, input)
                           : 1;
      greatest = std::max(greatest, share);
      product *= std::max(share, 1.0);
    }
    return greatest == 0 || greatest > 1 ? product : greatest;
  }

  double RangeAlong(size_t d) const {
    if (latitude_ == Latitude::kBlind) return range_[d];
    const double needed = std::ceil(ShareAlong(d) * range_[d] - 1e-9);
    if (!has_idle_groups_ || !IsBounded(d)) return needed;
    return latitude_ == Latitude::kAny
               ? needed + group_[d]
               : std::min(needed + group_[d], range_[d]);
  }

  // By how much what a pitch spans has grown, or else 1.
  double Growth(const KernelInput& input) const {
    double growth = 1;
    for (size_t d = 0; d < dimensions_ && input.use.role() == Role::STRIDE;
         ++d) {
      if (input.use.strided_dimensions() >> (d + 1) != 0 ||
          input.use.strided_dimensions() == 0)
        growth *= std::max(ShareAlong(d), 1.0);
    }
    return growth;
  }

  const v1::LaunchPlan& plan_;
  const v1::LaunchPlan& first_;
  const std::vector<KernelInput>& inputs_;
  const Latitude latitude_;
  const size_t dimensions_;
  const unsigned bounded_;
  Extents range_ = {1, 1, 1};
  Extents group_ = {1, 1, 1};
  // The size of the problem, which the range covers.
  Extents extents_{};
  bool has_idle_groups_ = false;
  // The new numbers, by a value's name and its old number.
  std::map<Key, double> numbers_;
};

}  // namespace

std::vector<std::vector<v1::LaunchPlan>> OtherShapes(
    const v1::LaunchPlan& plan, const std::vector<KernelInput>& inputs,
    Latitude latitude) {
  std::vector<std::vector<v1::LaunchPlan>> shapes;
  for (const ShapeRecipe& recipe : kShapeRecipes) {
    if (recipe.is_larger && latitude == Latitude::kAny &&
        WorkItemsOf(plan) > kMostItemsToEnlarge)
      continue;
    std::vector<v1::LaunchPlan>& tries = shapes.emplace_back();
    const auto add = [&](const ShapeRecipe* size,
                         std::optional<Counts> counts) {
      Reshaper reshaper(plan, inputs, latitude);
      if (size != nullptr) reshaper.ChooseExtents(*size);
      if (counts) reshaper.ChooseCounts(*counts);
      if (counts && recipe.pads) reshaper.Pad();
      tries.push_back(reshaper.Finish());
    };
    if (recipe.counts == Counts::kLong) add(&recipe, Counts::kLonger);
    add(&recipe, recipe.counts);
    // Buffers that cannot grow may hold a few padded rows.
    if (recipe.pads) add(&kFewItems, kFewItems.counts);
    add(&recipe, std::nullopt);
    add(nullptr, recipe.counts);
  }
  return shapes;
}

bool IsSize(const KernelInput& input) {
  return IsIntegerValue(input) &&
         (input.use.bounded_dimensions() != 0 || IsCount(input));
}

v1::LaunchPlan WithSize(const v1::LaunchPlan& plan,
                        const std::vector<KernelInput>& inputs,
                        const KernelInput& size, double number) {
  Reshaper reshaper(plan, inputs, Latitude::kAny);
  reshaper.Change(size, number);
  return reshaper.Finish();
}

unsigned BoundedDimensions(const std::vector<KernelInput>& inputs) {
  unsigned mask = 0;
  for (const KernelInput& input : inputs) {
    if (IsIntegerValue(input) && input.step == 0)
      mask |= input.use.bounded_dimensions();
  }
  return mask;
}

}  // namespace clharvest
