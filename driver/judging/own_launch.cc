#include "driver/judging/own_launch.h"

#include <algorithm>
#include <functional>

#include "model/expression.h"
#include "model/launch/buffer_content.h"
#include "model/launch/launch_spec.h"
#include "model/launch/scalar_type.h"
#include "model/launch/sequence_spec.h"
#include "model/launch/workload.h"

namespace clharvest {
namespace {

bool AreNumbers(const Fills& fills) {
  return std::all_of(fills.begin(), fills.end(),
                     std::mem_fn(&v1::Fill::has_values));
}

bool GivesOnlyItsOwn(v1::ArgumentSpec argument, bool binds_by_name) {
  argument.clear_argument();
  argument.clear_elements();
  argument.clear_length_formula();
  if (binds_by_name) {
    argument.clear_view();
    if (AreNumbers(argument.value())) argument.clear_value();
  }
  return argument.ByteSizeLong() == 0;
}

// Any other content could hold the answers.
bool IsScratch(v1::ArgumentSpec buffer) {
  if (buffer.fills_size() == 1 && buffer.fills(0).values().numbers_size() == 1)
    buffer.clear_fills();
  return GivesOnlyItsOwn(std::move(buffer), false);
}

// In a sequence, a name means the first argument that has it.
Variables VariablesOf(const v1::LaunchPlan& plan) {
  Variables variables;
  const worker::Workload workload = WorkloadOf(plan);
  for (const worker::Workload::Step& step : workload.steps()) {
    for (const worker::Workload::Argument& given : step.arguments()) {
      const v1::Argument& type = given.own().argument();
      if (type.kind() != v1::Argument::VALUE || type.lanes() != 1 ||
          type.name().empty())
        continue;
      variables.try_emplace(
          type.name(),
          ReadLane(
              type.scalar_type(),
              ArgumentBytes(given.own(), plan.seed(), InputSet::kMain).data()));
    }
  }
  const worker::Workload::Step& first = workload.steps(0);
  for (int d = 0; d < 3; ++d) {
    const bool is_used = d < first.global_shape_size();
    variables.try_emplace(std::string("range_") + "xyz"[d],
                          is_used ? first.global_shape(d) : 1);
    variables.try_emplace(std::string("group_") + "xyz"[d],
                          is_used ? first.local_shape(d) : 1);
  }
  return variables;
}

Status ResolveShape(const Variables& variables,
                    google::protobuf::RepeatedPtrField<std::string>& formulas,
                    google::protobuf::RepeatedField<int64_t>& shape) {
  if (!formulas.empty()) shape.Clear();
  for (const std::string& formula : formulas) {
    ASSIGN_OR_RETURN(*shape.Add(), EvaluateSize(formula, variables));
  }
  formulas.Clear();
  return OkStatus();
}

Status ResolveArgument(const Variables& variables, v1::ArgumentSpec& argument) {
  if (!argument.length_formula().empty()) {
    ASSIGN_OR_RETURN(const int64_t elements,
                     EvaluateSize(argument.length_formula(), variables));
    argument.set_elements(elements);
    argument.clear_length_formula();
  }
  for (v1::Fill& fill : *argument.mutable_value()) {
    for (std::string& number : *fill.mutable_values()->mutable_numbers()) {
      if (ParseLane(v1::SCALAR_TYPE_DOUBLE, number)) continue;
      ASSIGN_OR_RETURN(const double value,
                       EvaluateExpression(number, variables));
      number = fmt::format("{}", value);
    }
  }
  return OkStatus();
}

}  // namespace

Status CheckOwnLaunch(const v1::LaunchSpec& own, bool reference_has_steps,
                      const Limits& limits) {
  if (own.captured())
    return InvalidArgument("a candidate's own launch has no captured inputs");
  if (!std::all_of(own.buffers().begin(), own.buffers().end(), IsScratch))
    return InvalidArgument(
        "a candidate's scratch buffer takes only a length, and one number to "
        "fill it with");
  RETURN_IF_ERROR(CheckSteps(own, limits));
  for (int number = 0; number < StepCount(own); ++number) {
    v1::LaunchSpec step = StepOf(own, number);
    for (const v1::ArgumentSpec& argument : step.arguments()) {
      if (!GivesOnlyItsOwn(argument, reference_has_steps || IsComposite(own))) {
        return InvalidArgument(
            "a candidate gets the reference's inputs; its own launch may give "
            "only its kernel, its shapes and the lengths of local buffers, and "
            "with a sequence also values and views");
      }
    }
    if (step.global_formulas().empty() && step.local_formulas().empty())
      RETURN_IF_ERROR(CheckShapes(step));
  }
  return OkStatus();
}

StatusOr<v1::LaunchSpec> ResolveFormulas(v1::LaunchSpec own,
                                         const v1::LaunchPlan& reference) {
  if (own.ByteSizeLong() == 0) return own;
  const Variables variables = VariablesOf(reference);
  for (v1::ArgumentSpec& buffer : *own.mutable_buffers())
    RETURN_IF_ERROR(ResolveArgument(variables, buffer));
  for (int number = 0; number < StepCount(own); ++number) {
    v1::LaunchSpec& step = MutableStep(own, number);
    RETURN_IF_ERROR(ResolveShape(variables, *step.mutable_global_formulas(),
                                 *step.mutable_global_shape()));
    RETURN_IF_ERROR(ResolveShape(variables, *step.mutable_local_formulas(),
                                 *step.mutable_local_shape()));
    RETURN_IF_ERROR(CheckShapes(step));
    for (v1::ArgumentSpec& argument : *step.mutable_arguments())
      RETURN_IF_ERROR(ResolveArgument(variables, argument));
  }
  return own;
}

bool HasFixedRange(const v1::LaunchSpec& own) {
  return !StepOf(own, 0).global_shape().empty();
}

}  // namespace clharvest
