#include "driver/planner/choices.h"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <map>

#include "base/strings.h"
#include "driver/planner/arguments/data_ranges.h"
#include "driver/planner/guards.h"
#include "model/launch/scalar_type.h"

namespace clharvest {
namespace {

constexpr Amount kItems = {1, Amount::kItems};
constexpr Amount kLastItem = {1, Amount::kItems, -1};
constexpr Amount kGroupSize = {1, Amount::kGroupSize};
constexpr Amount kGroups = {1, Amount::kGroups};
constexpr Amount kSide = {1, Amount::kSide};
// Turns of a loop that nothing ties to the launch: enough for its body to
// count, and few enough to nest.
constexpr double kTurns = 16;

// The commonest windows are 3, 5 and 7 wide, and pixels have 3 or 4 channels.
constexpr double kRadius = 2;
constexpr double kTaps = 2 * kRadius + 1;
constexpr double kChannels = 4;
// The row of one work-item, and that of a group, which fills any group. Longer
// ones would not fit in memory at a million work-items.
constexpr double kItemRow = 64;
constexpr double kGroupRow = 1024;
constexpr double kTileSide = 32;
// A grid-stride loop is there to go round more than once.
constexpr double kGridTurns = 4;
// A reduction gets few groups, so that the loop outweighs the tree after it.
constexpr double kReducingTurns = 32;

// Floats that are positive and below 1 lie in the domain of nearly every
// function, and long products of them stay finite. A kernel's float values take
// these in turn. They differ, so that `high - low` is not 0, and rise at first,
// since a low bound usually comes before a high one.
constexpr std::array kFloatValues = {0.75,    0.8125,   0.90625, 0.953125,
                                     0.53125, 0.609375, 0.71875};
constexpr double kLeastFloatContent = 0.125;
// Plain integer data is never 0, which could divide, and fits every type.
constexpr double kMostIntegerContent = 100;
// Plain integer values differ from the 0, 1 and 2 that make sums and products
// degenerate, and from one another.
constexpr std::array<double, 7> kIntegerValues = {3, 5, 11, 19, 29, 43, 59};
// The elements of each work-item's row, where a buffer holds row offsets.
constexpr double kRowLength = 4;
// Content that counts turns or bits stays this small, as content that is a
// stride does, so that neither time nor memory runs away.
constexpr double kMostCount = 8;
constexpr double kMostStride = 4;

Choice Value(Amount amount) { return {Choice::kValue, amount}; }

Choice Uniform(Amount low, Amount high) {
  return {Choice::kUniform, low, high};
}

Choice Ramp(Amount start, Amount step) { return {Choice::kRamp, start, step}; }

Choice Permutation(Amount count) { return {Choice::kPermutation, count}; }

// A row's pitch must span the dimension that runs along the row.
Amount Pitch(const Use& use, int dimensions) {
  const unsigned ids = use.strides_ids & ((1U << dimensions) - 1);
  if (ids > 1) return Amount::Extent(std::countr_zero(ids & ~1U) - 1);
  if (ids == 1 && dimensions > 1) return Amount::Extent(1);
  if (ids == 1 || use.loop_bound) return {kTurns};
  return dimensions == 1 ? kItems : Amount::Extent(0);
}

std::optional<Amount> AmountFor(Meaning meaning, int dimensions) {
  switch (meaning) {
    case Meaning::kUnknown:
      break;
    case Meaning::kRowLength:
      return Amount{dimensions == 1 ? kItemRow : kTurns};
    case Meaning::kElementsOfGroup:
    case Meaning::kShareOfGroup:
      return Amount{kGroupRow};
    case Meaning::kTileSide:
      return Amount{kTileSide};
    case Meaning::kWidth:
      return dimensions == 1 ? kSide : Amount::Extent(0);
    case Meaning::kHeight:
      return dimensions == 1 ? kSide : Amount::Extent(1);
    case Meaning::kOffset:
      return Amount{0};
    case Meaning::kSpacing:
      return Amount{1};
    case Meaning::kItemCount:
      return Amount::Extent(0);
    case Meaning::kGroupCount:
      return kGroups;
    // An image has work-items enough without.
    case Meaning::kShareOfItem:
      return Amount{dimensions == 1 ? kGridTurns : 1};
    case Meaning::kChannels:
      return Amount{kChannels};
    case Meaning::kDepth:
      return Amount::Extent(0);
    case Meaning::kElementsOfAll:
      if (dimensions == 1) return Amount{kGridTurns, Amount::kItems};
      break;
    case Meaning::kTermsOfAll:
      if (dimensions == 1) return Amount{kReducingTurns, Amount::kItems};
      break;
    case Meaning::kTaps:
      return Amount{kTaps};
    case Meaning::kRadius:
      return Amount{kRadius};
  }
  return std::nullopt;
}

// `rank` is RankOfValue().
Amount IntegerValue(const Use& use, int dimensions, size_t rank) {
  if (use.loop_step && use.loop_bound) return {1};
  if (const auto amount = AmountFor(use.meaning, dimensions)) return *amount;
  if (use.shift) return {2};
  if (use.splits_id) return kSide;
  if (use.address && (use.strides_ids != 0 || use.strides_loop)) {
    return Pitch(use, dimensions);
  }
  if (use.loop_start) return {use.address && !use.loop_bound ? 0 : kTurns};
  if (use.loop_bound || use.divisor) return {kTurns};
  if (use.loop_step) return {1};
  if (use.address) return {0};
  return {use.branch ? 1.0 : kIntegerValues[rank % kIntegerValues.size()]};
}

Choice IntegerContent(const Use& use) {
  // Offsets that say where each work-item's share starts.
  if (use.loop_start && use.loop_bound) return Ramp({0}, {kRowLength});
  if (use.loop_bound || use.loop_step || use.shift)
    return Uniform({1}, {kMostCount});
  if (use.address && use.strides_ids != 0) return Uniform({1}, {kMostStride});
  // Shuffled, indices gather from a whole buffer and scatter without races.
  if (use.address && !use.divisor) return Permutation(kItems);
  return Uniform({1}, {kMostIntegerContent});
}

// A kernel that divides its id by two extents has an array of three axes.
int AxesOfAFlatId(const KernelFacts& facts) {
  constexpr int64_t kMostAxes = 4;
  return static_cast<int>(std::min<int64_t>(
      1 + std::ranges::count(facts.uses, true, &Use::splits_id), kMostAxes));
}

Choice Guess(const PlanTarget& problem, size_t i) {
  const Slot& slot = problem.facts.slots[i];
  const Use& use = problem.facts.uses[i];
  if (IsFloat(problem.NumberType(i))) {
    return slot.in_memory ? Uniform({kLeastFloatContent}, {1})
                          : Value({kFloatValues[RankOfValue(problem.facts, i) %
                                                kFloatValues.size()]});
  }
  if (slot.field.scalar_type() == v1::SCALAR_TYPE_BOOL) {
    return slot.in_memory ? Uniform({0}, {1}) : Value({1});
  }
  if (!problem.facts.analysed) {
    return slot.in_memory ? Uniform({1}, {kTurns}) : Value(Amount::Extent(0));
  }
  if (slot.in_memory) {
    const bool only_indexes = use.address && !use.loop_bound && !use.divisor;
    return (only_indexes ? IndicesThatFit(problem, i) : std::nullopt)
        .value_or(IntegerContent(use));
  }
  Amount amount =
      IntegerValue(use, problem.Dimensions(), RankOfValue(problem.facts, i));
  if (amount.base == Amount::kSide && use.splits_id)
    amount.root = AxesOfAFlatId(problem.facts);
  return {Choice::kFitted, amount};
}

std::vector<Amount> GivenLengths(const PlanTarget& problem) {
  std::vector<Amount> lengths;
  for (const v1::ArgumentSpec& given : problem.request.launch().arguments()) {
    if (given.has_elements()) {
      lengths.push_back({static_cast<double>(given.elements())});
    }
  }
  return lengths;
}

// The search tries these in order: lengths and extents with the margins that
// stencils leave, the launch's own numbers, and common tile sizes from large to
// small.
std::vector<Choice> OtherIntegerValues(const PlanTarget& problem) {
  std::vector<Amount> amounts = GivenLengths(problem);
  for (int d = 0; d < problem.Dimensions(); ++d) {
    for (const double shift : {0, 2, -1, -2}) {
      amounts.push_back(Amount::Extent(d, shift));
    }
  }
  amounts.insert(amounts.end(), {kItems,
                                 {4, Amount::kItems},
                                 kGroupSize,
                                 kGroups,
                                 kSide,
                                 {64},
                                 {32},
                                 {16},
                                 {12},
                                 {8},
                                 {4},
                                 {3},
                                 {2},
                                 {1},
                                 {0},
                                 {1, Amount::kGroupSize, -1},
                                 {2, Amount::kItems},
                                 {16, Amount::kItems},
                                 {1024}});
  std::vector<Choice> choices(amounts.size());
  std::ranges::transform(amounts, choices.begin(), Value);
  return choices;
}

// Indices and offsets come first, then ever narrower ranges for tables and
// flags, then bytes, signed and very large numbers for comparisons, and last
// constants.
std::vector<Choice> OtherIntegerContent(const PlanTarget& problem) {
  std::vector<Choice> choices;
  for (const Amount& length : GivenLengths(problem)) {
    choices.push_back(Permutation(length));
  }
  choices.insert(
      choices.end(),
      {Permutation(kItems), Ramp({0}, {4}), Ramp({4}, {4}), Ramp({0}, {1}),
       Ramp({1}, {1}), Ramp({0}, kGroupSize), Uniform({1}, {100}),
       Permutation(kGroupSize), Uniform({0}, {15}), Uniform({1}, {8}),
       Uniform({0}, {3}), Uniform({1}, {2}), Uniform({0}, {1}),
       Uniform({0}, {255}), Uniform({-8}, {8}), Uniform({0}, {1 << 30}),
       Uniform(kItems, {2, Amount::kItems}), Value({1}), Value({0})});
  return choices;
}

bool FollowsGroup(const Choice& choice) {
  return std::ranges::any_of(
      std::array{choice.first.base, choice.second.base}, [](Amount::Base base) {
        return base == Amount::kGroupSize || base == Amount::kGroups;
      });
}

std::string RoleInWords(v1::FieldRole::Role role) {
  if (role == v1::FieldRole::BOUND) return "bounds the work-items";
  if (role == v1::FieldRole::BRANCH) return "decides branches";
  return ReplaceAll(Lowercase(v1::FieldRole::Role_Name(role)), "_", " ");
}

}  // namespace

Recipe FirstGuess(const PlanTarget& problem) {
  Recipe recipe;
  for (size_t i = 0; i < problem.facts.slots.size(); ++i) {
    recipe.choices.push_back(Guess(problem, i));
  }
  return recipe;
}

std::vector<Choice> Alternatives(const PlanTarget& problem, size_t slot) {
  const Slot& which = problem.facts.slots[slot];
  const Use& use = problem.facts.uses[slot];
  std::vector<Choice> choices;
  if (!IsFloat(problem.NumberType(slot))) {
    choices = which.in_memory ? OtherIntegerContent(problem)
                              : OtherIntegerValues(problem);
  } else if (which.in_memory) {
    // Ranges on each side of the thresholds that kernels commonly have.
    choices = {Uniform({1}, {2}),        Uniform({-1}, {1}),
               Uniform({1}, {100}),      Uniform({1000}, {2000}),
               Uniform({0.001}, {0.01}), Uniform({0}, kLastItem)};
    if (use.address) choices.push_back(Permutation(kItems));
  } else {
    choices = {Value({2.5}),    Value({100}),  Value({2000}),
               Value({0x1p-7}), Value({-0.5}), Value({0})};
  }
  std::ranges::copy(AroundThresholds(problem, slot),
                    std::back_inserter(choices));
  // A stride of 0 would hide a race, and leave one element of an array.
  if (!which.in_memory && !use.strided_sites.empty())
    std::erase_if(choices,
                  [](const Choice& choice) { return choice.first.scale == 0; });
  // Rows of different group sizes are compared, so only the kernel may tie its
  // arguments to the group.
  if (!problem.facts.uses_group()) std::erase_if(choices, FollowsGroup);
  std::stable_partition(choices.begin(), choices.end(),
                        std::not_fn(FollowsGroup));
  choices.insert(choices.begin(), Guess(problem, slot));
  return choices;
}

v1::FieldRole::Role RoleOf(const Use& use, bool in_memory, bool is_bound) {
  using Role = v1::FieldRole;
  if (!use.read) return Role::ROLE_UNSPECIFIED;
  if (is_bound) return Role::BOUND;
  if (use.loop_start && use.loop_bound && in_memory) return Role::LOOP_RANGES;
  if (use.address && (use.strides_ids != 0 || use.strides_loop))
    return Role::STRIDE;
  if (use.splits_id) return Role::WIDTH;
  if (use.loop_bound) return Role::LOOP_BOUND;
  if (use.address) return in_memory ? Role::INDICES : Role::OFFSET;
  if (use.divisor) return Role::DIVISOR;
  return use.branch ? Role::BRANCH : Role::DATA;
}

std::vector<v1::FieldRole::Role> RolesOf(const PlanTarget& problem,
                                         const Shape& shape) {
  const KernelFacts& facts = problem.facts;
  const std::vector<unsigned> bounded = BoundedDimensions(facts, shape);
  std::vector<v1::FieldRole::Role> roles;
  for (size_t i = 0; i < bounded.size(); ++i) {
    roles.push_back(
        !problem.IsFree(i)
            ? v1::FieldRole::GIVEN
            : RoleOf(facts.uses[i], facts.slots[i].in_memory, bounded[i] != 0));
  }
  return roles;
}

void NameRoles(const PlanTarget& problem, v1::LaunchPlan& plan) {
  std::map<int, std::vector<std::string>> words;
  std::set<std::tuple<int, std::string, int>> seen;
  auto slot = problem.facts.slots.begin();
  for (const v1::FieldRole::Role role : RolesOf(problem, ShapeOf(plan))) {
    const auto& [argument, field, lane, in_memory] = *slot++;
    std::vector<std::string>& own = words[argument];
    if (role == v1::FieldRole::ROLE_UNSPECIFIED ||
        !seen.emplace(argument, field.name(), role).second)
      continue;
    v1::FieldRole& entry = *plan.mutable_arguments(argument)->add_field_roles();
    entry.set_field(field.name());
    entry.set_role(role);
    if (std::ranges::count(own, RoleInWords(role)) == 0)
      own.push_back(RoleInWords(role));
  }
  for (const auto& [argument, own] : words)
    plan.mutable_arguments(argument)->set_role(Join(own, ", "));
}

}  // namespace clharvest
