#include "model/tuning/search_space.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <set>
#include <utility>

#include "base/strings.h"
#include "model/expression.h"
#include "model/launch/buffer_content.h"

namespace clharvest {
namespace {

constexpr int kMostParameters = 64;
constexpr int kMostRestrictions = 64;
constexpr size_t kLongestValue = 1000;
// A point takes some microseconds for each restriction.
constexpr uint64_t kMostPointsVisited = 1'000'000;
constexpr uint64_t kMostPoints = uint64_t{1} << 62;

Status CheckParameters(const v1::TuneRequest& request) {
  if (request.parameters_size() > kMostParameters ||
      request.restrictions_size() > kMostRestrictions)
    return InvalidArgument(
        "a tuning takes at most {} parameters and {} restrictions",
        kMostParameters, kMostRestrictions);
  std::set<std::string> names;
  for (const v1::TuneRequest::Parameter& parameter : request.parameters()) {
    const std::string& name = parameter.name();
    if (!RE2::FullMatch(name, "[A-Za-z_]\\w{0,99}"))
      return InvalidArgument(
          "the parameter '{:.100}' is not named as a macro can be", name);
    if (!names.insert(name).second)
      return InvalidArgument(
          "the parameter {} is given twice; list its values with commas", name);
    if (parameter.values().empty())
      return InvalidArgument("the parameter {} has no value", name);
    std::set<std::string> values;
    for (const std::string& value : parameter.values()) {
      if (value.empty())
        return InvalidArgument(
            "the parameter {} has an empty value; is there a comma too many?",
            name);
      if (value.size() > kLongestValue)
        return InvalidArgument("a value of {} has over {} characters", name,
                               kLongestValue);
      if (!values.insert(value).second)
        return InvalidArgument("the parameter {} has the value {} twice", name,
                               value);
    }
  }
  return OkStatus();
}

// Splits "TILExmax(1,size_x)" into "TILE" and "max(1,size_x)". An x parts two
// extents unless it is in parentheses, or in the name of a parameter or
// function.
std::vector<std::string> ExtentsOfGroup(const std::string& group,
                                        std::vector<std::string> names) {
  names.emplace_back("max");
  std::ranges::sort(names, std::greater(), &std::string::size);
  std::vector<std::string> extents(1);
  int depth = 0;
  for (std::string_view rest = group; !rest.empty();) {
    const auto name = std::ranges::find_if(
        names,
        [&](const std::string& known) { return rest.starts_with(known); });
    const std::string_view word =
        rest.substr(0, name == names.end() ? 1 : name->size());
    rest.remove_prefix(word.size());
    depth += int{word == "("} - int{word == ")"};
    if (name == names.end() && depth == 0 && (word == "x" || word == "X")) {
      extents.emplace_back();
    } else {
      extents.back() += word;
    }
  }
  return extents;
}

class Space {
 public:
  explicit Space(const v1::TuneRequest& request) : request_(request) {
    std::vector<std::string> names;
    for (const v1::TuneRequest::Parameter& parameter : request.parameters())
      names.push_back(parameter.name());
    for (const std::string& list : request.groups()) {
      for (const std::string& group : SplitExpressions(list))
        groups_.push_back(
            {group, ExtentsOfGroup(ReplaceAll(group, "×", "x"), names)});
    }
    if (groups_.empty()) groups_.emplace_back();
  }

  StatusOr<uint64_t> CountPoints() const {
    uint64_t points = groups_.size();
    for (const v1::TuneRequest::Parameter& parameter : request_.parameters()) {
      const auto values = static_cast<uint64_t>(parameter.values_size());
      if (points > kMostPoints / values)
        return InvalidArgument("the parameters have over 2^62 combinations");
      points *= values;
    }
    return points;
  }

  // Returns nothing if a restriction rules the point out.
  StatusOr<std::optional<Variant>> At(uint64_t point) const {
    const Group& group = groups_[point % groups_.size()];
    point /= groups_.size();
    Variant variant;
    Variables variables;
    for (int i = request_.parameters_size(); i-- > 0;) {
      const v1::TuneRequest::Parameter& parameter = request_.parameters(i);
      const auto count = static_cast<uint64_t>(parameter.values_size());
      const std::string& value =
          parameter.values(static_cast<int>(point % count));
      point /= count;
      variant.values.emplace(variant.values.begin(), parameter.name(), value);
      if (const std::optional<double> number = ParseReal(value))
        variables[parameter.name()] = *number;
    }
    // A restriction may be there to rule out a group that is no whole number.
    const StatusOr<GroupShape> shape = ShapeOf(group, variables);
    for (size_t d = 0; shape.ok() && !shape->empty() && d < 3; ++d) {
      variables.try_emplace(std::string("group_") + "xyz"[d],
                            d < shape -> size() ? (*shape)[d] : 1);
    }
    for (const std::string& restriction : request_.restrictions()) {
      const StatusOr<double> holds = EvaluateExpression(restriction, variables);
      if (!holds.ok() && shape.ok())
        return Annotate(holds.status(), "a restriction");
      if (holds.ok() && std::fpclassify(*holds) == FP_ZERO) return std::nullopt;
    }
    if (!shape.ok())
      return Annotate(shape.status(),
                      fmt::format("the group '{:.100}'", group.text));
    variant.group = *shape;
    return variant;
  }

 private:
  struct Group {
    std::string text;
    std::vector<std::string> extents;
  };

  static StatusOr<GroupShape> ShapeOf(const Group& group,
                                      const Variables& variables) {
    if (group.extents.size() > 3)
      return InvalidArgument("it has more than three dimensions");
    GroupShape shape;
    for (const std::string& extent : group.extents) {
      ASSIGN_OR_RETURN(shape.emplace_back(), EvaluateSize(extent, variables));
    }
    return shape;
  }

  const v1::TuneRequest& request_;
  std::vector<Group> groups_;
};

}  // namespace

std::vector<std::string> SplitExpressions(std::string_view list) {
  std::vector<std::string> parts(1);
  int depth = 0;
  for (const char c : list) {
    depth += int{c == '('} - int{c == ')'};
    if (c == ',' && depth == 0) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  for (std::string& part : parts) part = std::string(Trim(part));
  return parts;
}

StatusOr<std::vector<Variant>> ChooseVariants(const v1::TuneRequest& request,
                                              const Limits& limits) {
  RETURN_IF_ERROR(CheckParameters(request));
  if (request.has_budget() && request.budget() < 1)
    return InvalidArgument("the budget must be at least 1 variant");
  const Space space(request);
  ASSIGN_OR_RETURN(const uint64_t points, space.CountPoints());
  const uint64_t wanted =
      request.has_budget()
          ? std::min(points, static_cast<uint64_t>(request.budget()))
          : points;
  const bool samples = wanted < points;
  const Status too_many =
      Annotate(OverLimit(limits, &Limits::variants,
                         fmt::format("a space of {} points", wanted)),
               "give a --budget, or a smaller one");
  if (wanted > kMostPointsVisited ||
      (std::cmp_greater(wanted, limits.variants) &&
       request.restrictions().empty()))
    return too_many;

  std::map<uint64_t, Variant> chosen;
  std::set<uint64_t> visited;
  std::set<std::pair<decltype(Variant::values), GroupShape>> distinct;
  const auto seed = static_cast<uint64_t>(request.settings().seed());
  for (uint64_t draw = 0; chosen.size() < wanted && visited.size() < points &&
                          visited.size() < kMostPointsVisited;
       ++draw) {
    const uint64_t point =
        samples && !chosen.empty() ? RandomDraw(seed, draw) % points : draw;
    if (!visited.insert(point).second) continue;
    ASSIGN_OR_RETURN(std::optional<Variant> variant, space.At(point));
    if (variant && distinct.emplace(variant->values, variant->group).second)
      chosen.emplace(point, *std::move(variant));
    if (std::ssize(chosen) > limits.variants) return too_many;
  }
  if (chosen.empty())
    return InvalidArgument(
        "the restrictions rule out all of the {} variants that were looked at",
        visited.size());
  std::vector<Variant> variants;
  variants.reserve(chosen.size());
  for (auto& [point, variant] : chosen) variants.push_back(std::move(variant));
  return variants;
}

std::vector<std::string> UsualGroups(const GroupShape& range) {
  // From half a warp to the most that GPUs take.
  constexpr std::array<std::string_view, 3> kByDimensions = {
      "16 32 64 128 256 512 1024",
      "4x4 8x4 8x8 16x4 32x2 64x1 16x8 32x4 128x1 8x32 16x16 32x8 64x4 256x1 "
      "32x16 32x32",
      "4x4x4 8x4x2 8x8x1 32x2x1 64x1x1 8x4x4 16x8x1 32x4x1 8x8x4 16x4x4 "
      "16x16x1 32x4x2 8x8x8"};
  std::vector<std::string> groups;
  for (const std::string_view group :
       Split(kByDimensions.at(range.size() - 1), ' ')) {
    if (std::ranges::equal(Split(group, 'x'), range,
                           [](std::string_view extent, int64_t most) {
                             return most == 0 ||
                                    ParseInteger(extent).value() <= most;
                           }))
      groups.emplace_back(group);
  }
  return groups;
}

}  // namespace clharvest
