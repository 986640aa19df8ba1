#include "driver/judging/wider_inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/strings.h"
#include "model/launch/scalar_type.h"

namespace clharvest {
namespace {

void SetRange(v1::Fill& fill, double low, double high) {
  fill.mutable_uniform()->set_low(low);
  fill.mutable_uniform()->set_high(high);
}

void WidenIntegers(v1::ScalarType type, v1::Fill& fill) {
  switch (type) {
    case v1::SCALAR_TYPE_BOOL:
      return;
    case v1::SCALAR_TYPE_CHAR:
      return SetRange(fill, -128, 127);
    case v1::SCALAR_TYPE_UCHAR:
      return SetRange(fill, 0, 255);
    case v1::SCALAR_TYPE_SHORT:
    case v1::SCALAR_TYPE_INT:
    case v1::SCALAR_TYPE_LONG:
      // Sums of products should not overflow.
      return SetRange(fill, -1000, 1000);
    default:
      return SetRange(fill, 0, 1000);
  }
}

using Roles = std::set<v1::FieldRole::Role>;

Roles RolesOfField(const v1::ArgumentPlan& planned, const v1::Field& field) {
  Roles roles;
  for (const v1::FieldRole& entry : planned.field_roles()) {
    if (entry.field() == field.name()) roles.insert(entry.role());
  }
  return roles;
}

}  // namespace

v1::LaunchPlan WithWiderInputs(v1::LaunchPlan plan) {
  int scalars = 0;
  for (v1::ArgumentPlan& planned : *plan.mutable_arguments()) {
    for (const v1::Field& field : FieldsOf(planned.argument())) {
      const Roles roles = RolesOfField(planned, field);
      if (roles.contains(v1::FieldRole::GIVEN)) continue;
      const bool plain =
          !roles.empty() &&
          std::ranges::includes(
              Roles{v1::FieldRole::DATA, v1::FieldRole::BRANCH}, roles);
      const auto fill = std::find_if(
          planned.mutable_fills()->begin(), planned.mutable_fills()->end(),
          [&](const v1::Fill& one) { return one.field() == field.name(); });
      if (fill == planned.mutable_fills()->end()) continue;
      if (!IsFloat(field.scalar_type())) {
        if (plain && fill->has_uniform())
          WidenIntegers(field.scalar_type(), *fill);
      } else if (fill->has_uniform()) {
        // Not around 0, where sums cancel and their rounding would count.
        SetRange(*fill, -fill->uniform().high(), 2 * fill->uniform().high());
      } else if (planned.argument().kind() == v1::Argument::VALUE &&
                 fill->has_values() && !fill->values().numbers().empty()) {
        const double number = ParseReal(fill->values().numbers(0)).value_or(0);
        fill->mutable_values()->clear_numbers();
        for (int64_t lane = 0; lane < field.lanes(); ++lane)
          fill->mutable_values()->add_numbers(
              fmt::format("{:.4g}", number / (1 + ++scalars / 4.0)));
      }
    }
  }
  return plan;
}

}  // namespace clharvest
