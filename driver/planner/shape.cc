#include "driver/planner/shape.h"

#include <algorithm>

namespace clharvest {
namespace {

// Largest first.
std::vector<int64_t> PrimeFactors(int64_t number) {
  std::vector<int64_t> factors;
  for (int64_t prime = 2; prime * prime <= number; ++prime) {
    for (; number % prime == 0; number /= prime) factors.push_back(prime);
  }
  if (number > 1) factors.push_back(number);
  std::reverse(factors.begin(), factors.end());
  return factors;
}

// Multiplies the shortest extent that has room by each factor of `number`.
// Where `multiples` is not 0, the extents must divide it.
bool Spread(int64_t number, const Point& caps, int dimensions, Point& extents,
            const Point& multiples = {}) {
  for (const int64_t factor : PrimeFactors(number)) {
    std::optional<size_t> shortest;
    for (size_t d = 0; d < static_cast<size_t>(dimensions); ++d) {
      if (extents[d] * factor <= caps[d] &&
          multiples[d] % (extents[d] * factor) == 0 &&
          (!shortest || extents[d] < extents[*shortest])) {
        shortest = d;
      }
    }
    if (!shortest) return false;
    extents[*shortest] *= factor;
  }
  return true;
}

// Shapes the range first and then a group that divides it, so that the range is
// the same for every size of group.
std::optional<Shape> RangeFirst(const ShapeRule& rule,
                                const ShapeDemand& demand) {
  Shape shape{.dimensions = demand.dimensions};
  if (!Spread(demand.items, rule.extent_caps, demand.dimensions,
              shape.global) ||
      !Spread(demand.group_size, rule.group_caps, demand.dimensions,
              shape.local, shape.global))
    return std::nullopt;
  return shape;
}

}  // namespace

Point ExtentsOf(const google::protobuf::RepeatedField<int64_t>& shape) {
  Point extents = {1, 1, 1};
  std::copy_n(shape.begin(), std::min(shape.size(), 3), extents.begin());
  return extents;
}

Point OffsetOf(const google::protobuf::RepeatedField<int64_t>& offset) {
  Point point{};
  std::copy_n(offset.begin(), std::min(offset.size(), 3), point.begin());
  return point;
}

Shape ShapeOf(const v1::LaunchPlan& plan) {
  return {plan.global_shape_size(), ExtentsOf(plan.global_shape()),
          ExtentsOf(plan.local_shape()), OffsetOf(plan.global_offset())};
}

void SetShape(const Shape& shape, v1::LaunchPlan& plan) {
  plan.mutable_global_shape()->Assign(shape.global.begin(),
                                      shape.global.begin() + shape.dimensions);
  plan.mutable_local_shape()->Assign(shape.local.begin(),
                                     shape.local.begin() + shape.dimensions);
}

std::optional<Shape> ApplyRule(const ShapeRule& rule,
                               const ShapeDemand& demand) {
  if (!demand.group) {
    if (const std::optional<Shape> shape = RangeFirst(rule, demand))
      return shape;
  }
  Shape shape{.dimensions = demand.dimensions};
  Point caps{};
  std::ranges::transform(rule.group_caps, rule.extent_caps, caps.begin(),
                         [](int64_t a, int64_t b) { return std::min(a, b); });
  if (demand.group) {
    shape.local = *demand.group;
    if (shape.local[1] > 1) shape.dimensions = std::max(shape.dimensions, 2);
    if (shape.local[2] > 1) shape.dimensions = 3;
  } else if (!Spread(demand.group_size, caps, demand.dimensions, shape.local)) {
    return std::nullopt;
  }
  shape.global = shape.local;
  if (demand.items % Volume(shape.local) != 0 ||
      !Spread(demand.items / Volume(shape.local), rule.extent_caps,
              demand.dimensions, shape.global)) {
    return std::nullopt;
  }
  return shape;
}

std::vector<ShapeRule> OtherShapeRules(int dimensions) {
  std::vector<ShapeRule> rules;
  if (dimensions == 1) return rules;
  for (const int64_t cap : {16, 8, 4, 1}) {
    for (int d = dimensions - 1; d >= 0; --d) {
      ShapeRule& rule = rules.emplace_back();
      rule.extent_caps = {cap, cap, cap};
      rule.extent_caps.at(static_cast<size_t>(d)) = kNoCap;
    }
  }
  for (const int64_t cap : {8, 4, 2, 1}) {
    rules.emplace_back().group_caps = {kNoCap, cap, 1};
    rules.emplace_back().group_caps = {cap, kNoCap, 1};
  }
  return rules;
}

}  // namespace clharvest
