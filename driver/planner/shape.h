// The shape of a launch, and the ways to give one to a size.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "clharvest/v1/launch.pb.h"

namespace clharvest {

// A work-item's global id, or a number for each dimension.
using Point = std::array<int64_t, 3>;

inline int64_t Volume(const Point& extents) {
  return extents[0] * extents[1] * extents[2];
}

// Item `number` of a box, counting along dimension 0 first.
inline Point PointAt(int64_t number, const Point& extents) {
  return {number % extents[0], number / extents[0] % extents[1],
          number / extents[0] / extents[1]};
}

// Up to three extents, with 1 for the rest.
Point ExtentsOf(const google::protobuf::RepeatedField<int64_t>& shape);

// The work-items from one corner to the other, both included.
struct Box {
  Point first{};
  Point last{};
};

struct Shape {
  int dimensions = 1;
  Point global = {1, 1, 1};
  Point local = {1, 1, 1};
  // What get_global_id() adds. All other ids and points count from 0.
  Point offset{};

  Point Groups() const {
    return {global[0] / local[0], global[1] / local[1], global[2] / local[2]};
  }
  Point Last() const { return {global[0] - 1, global[1] - 1, global[2] - 1}; }
};

// Up to three numbers, with 0 for the rest.
Point OffsetOf(const google::protobuf::RepeatedField<int64_t>& offset);

Shape ShapeOf(const v1::LaunchPlan& plan);
void SetShape(const Shape& shape, v1::LaunchPlan& plan);

inline constexpr int64_t kNoCap = int64_t{1} << 62;

// A way to shape any size: as near to a cube as the caps allow.
struct ShapeRule {
  // GPUs take groups at most 64 deep.
  Point group_caps = {kNoCap, kNoCap, 64};
  Point extent_caps = {kNoCap, kNoCap, kNoCap};
};

// What is asked of a shape.
struct ShapeDemand {
  int64_t items = 1;
  int64_t group_size = 1;
  // Those that the kernel uses.
  int dimensions = 1;
  // If set, it overrides group_size.
  std::optional<Point> group;
};

// Nothing if the groups do not divide the items, or the caps leave no room.
std::optional<Shape> ApplyRule(const ShapeRule& rule,
                               const ShapeDemand& demand);

// The rules worth trying beside the default: one dimension long and the others
// short, as fixed arrays need, and groups that are wide or narrow.
std::vector<ShapeRule> OtherShapeRules(int dimensions);

}  // namespace clharvest
