#include "model/launch/launch_spec.h"

#include <algorithm>

#include "base/digest.h"
#include "base/strings.h"
#include "model/launch/argument_binding.h"
#include "model/launch/buffer_content.h"
#include "model/launch/image_format.h"
#include "model/launch/launch_data.h"
#include "model/launch/launch_plan.h"
#include "model/launch/launch_size.h"
#include "model/launch/scalar_type.h"
#include "model/launch/sequence_spec.h"
#include "model/launch/workload.h"
#include "model/message_fields.h"

namespace clharvest {
namespace {

StatusOr<int> PositionOf(const v1::ArgumentSpec& spec,
                         const v1::Signature& signature) {
  if (spec.has_position()) {
    if (spec.position() >= 0 && spec.position() < signature.arguments_size()) {
      return spec.position();
    }
    return InvalidArgument("there is no argument {}; they count from 0",
                           spec.position());
  }
  for (int i = 0; spec.has_name() && i < signature.arguments_size(); ++i) {
    if (signature.arguments(i).name() == spec.name()) return i;
  }
  return InvalidArgument("there is no argument '{}'", spec.name());
}

bool IsGivenInFull(const v1::Argument& argument,
                   const v1::ArgumentSpec& bound) {
  if (argument.kind() == v1::Argument::VALUE) return !bound.fills().empty();
  return bound.has_elements() || bound.has_view() || bound.is_null() ||
         bound.has_sampler();
}

bool HasFormulas(const v1::LaunchSpec& spec) {
  const auto has_formula = [](const v1::ArgumentSpec& argument) {
    return !argument.length_formula().empty();
  };
  return !spec.global_formulas().empty() || !spec.local_formulas().empty() ||
         std::any_of(spec.arguments().begin(), spec.arguments().end(),
                     has_formula) ||
         std::any_of(spec.buffers().begin(), spec.buffers().end(),
                     has_formula) ||
         std::any_of(spec.steps().begin(), spec.steps().end(), HasFormulas);
}

StatusOr<v1::LaunchSpec> Bind(const v1::LaunchSpec& spec,
                              const v1::Signature& signature) {
  v1::LaunchSpec bound = spec;
  bound.clear_arguments();
  while (bound.arguments_size() < signature.arguments_size()) {
    bound.add_arguments();
  }
  for (const v1::ArgumentSpec& given : spec.arguments()) {
    ASSIGN_OR_RETURN(const int position, PositionOf(given, signature));
    const v1::Argument& argument = signature.arguments(position);
    v1::ArgumentSpec& entry = *bound.mutable_arguments(position);
    if (entry.has_position()) {
      return InvalidArgument("'{}' is given twice", Declaration(argument));
    }
    entry = given;
    entry.set_position(position);
    const Status status = BindArgument(argument, spec.captured(), entry);
    if (!status.ok()) {
      return Annotate(status, fmt::format("'{}'", Declaration(argument)));
    }
  }
  for (int i = 0; i < signature.arguments_size(); ++i) {
    const v1::Argument& argument = signature.arguments(i);
    const v1::ArgumentSpec& entry = bound.arguments(i);
    if (spec.captured() && !IsGivenInFull(argument, entry))
      return InvalidArgument(
          "a captured launch gives every argument in full, but not '{}'",
          Declaration(argument));
    if (spec.runtime_picks_group() && argument.kind() == v1::Argument::LOCAL &&
        !entry.has_elements())
      return InvalidArgument(
          "the runtime picks the group, so '{}' needs a length",
          Declaration(argument));
  }
  return bound;
}

// A fill for all fields replaces every planned one.
void Impose(const Fills& given, Fills& planned) {
  Fills merged = given;
  for (const v1::Fill& fill : planned) {
    if (FillFor(given, fill.field()) == nullptr) *merged.Add() = fill;
  }
  planned.Swap(&merged);
}

}  // namespace

Status CheckShapes(const v1::LaunchSpec& step) {
  for (const auto* shape : {&step.global_shape(), &step.local_shape()}) {
    if (shape->size() > 3)
      return InvalidArgument("a launch has at most three dimensions");
    if (!CheckedVolume(*shape))
      return InvalidArgument("a shape must hold from 1 to 2^40");
  }
  const auto& offset = step.global_offset();
  if (!offset.empty() && offset.size() != step.global_shape_size())
    return InvalidArgument(
        "an offset needs a global size of as many dimensions");
  if (std::any_of(offset.begin(), offset.end(),
                  [](int64_t id) { return id < 0 || id > int64_t{1} << 40; }))
    return InvalidArgument("an offset must be from 0 to 2^40");
  if (step.runtime_picks_group() && !step.local_shape().empty())
    return InvalidArgument("the runtime cannot pick a group that is given");
  if (step.global_shape().empty())
    return step.captured()
               ? InvalidArgument("a captured launch needs a global size")
               : OkStatus();
  return SizeOfSpec(step).status();
}

StatusOr<v1::LaunchSpec> CanonicalSpec(v1::LaunchSpec spec,
                                       const Limits& limits) {
  if (HasFormulas(spec))
    return InvalidArgument(
        "sizes and lengths must be numbers without quotes; only a candidate's "
        "own launch takes expressions");
  RETURN_IF_ERROR(CheckSequenceForm(spec, limits));
  for (int i = 0; i < StepCount(spec); ++i) {
    v1::LaunchSpec& step = MutableStep(spec, i);
    step.set_captured(spec.captured());
    if (const Status sound = CheckShapes(step); !sound.ok())
      return InvalidArgument("{}", AboutStep(spec, i, MessageOf(sound)));
    const auto& offset = step.global_offset();
    if (std::count(offset.begin(), offset.end(), 0) == offset.size())
      step.clear_global_offset();
  }
  // A sequence is the work of its first kernel.
  if (!spec.steps().empty()) spec.set_kernel_name(spec.steps(0).kernel_name());
  int64_t bytes = 0;
  for (v1::Fill::Data* data : DataOf(spec)) {
    bytes += std::ssize(data->content());
    if (!data->content().empty() || data->sha256().empty()) {
      data->set_sha256(Sha256(data->content()));
      data->clear_bytes();
    }
  }
  if (bytes > limits.launch_data_bytes) {
    return OverLimit(
        limits, &Limits::launch_data_bytes,
        "the data that the launch holds in place of sending it with PutData, " +
            ReadableBytes(bytes) + ",");
  }
  return spec;
}

std::string SpecDigest(const v1::LaunchSpec& spec) {
  v1::LaunchSpec bare = spec;
  bare.clear_kernel_name();
  if (bare.ByteSizeLong() == 0) return "";
  DropDataContent(bare);
  // The order in which arguments are given is of no account.
  std::vector<std::string> parts;
  for (int i = 0; i < StepCount(bare); ++i) {
    v1::LaunchSpec& step = MutableStep(bare, i);
    for (const v1::ArgumentSpec& argument : step.arguments())
      parts.push_back((i == 0 ? "" : std::to_string(i)) + ToJson(argument));
    step.clear_arguments();
  }
  std::ranges::sort(parts);
  return Digest().Add(ToJson(bare)).Add(Join(parts, "")).FinishShort();
}

std::string LaunchDigest(const v1::LaunchSpec& spec, const Hints& hints) {
  return hints.empty() ? SpecDigest(spec)
                       : SpecDigest(spec) + "~" + HintsDigest(hints);
}

bool FixesSize(const v1::LaunchSpec& spec) {
  for (int step = 0; step < StepCount(spec); ++step) {
    if (StepOf(spec, step).global_shape().empty()) return false;
  }
  return true;
}

StatusOr<v1::DynamicParams> SizeOfSpec(const v1::LaunchSpec& spec) {
  v1::DynamicParams size;
  *size.mutable_global_shape() = StepOf(spec, 0).global_shape();
  *size.mutable_local_shape() = StepOf(spec, 0).local_shape();
  return CanonicalSize(size);
}

StatusOr<v1::LaunchSpec> BindSpec(const v1::LaunchSpec& spec,
                                  std::string_view kernel_name,
                                  const v1::Signature& signature) {
  StatusOr<v1::LaunchSpec> bound = Bind(spec, signature);
  if (bound.ok()) return bound;
  return InvalidArgument("the launch does not suit {}: {}",
                         Declaration(kernel_name, signature),
                         MessageOf(bound.status()));
}

v1::LaunchPlan PlanAsGiven(const v1::LaunchSpec& bound,
                           const v1::Signature& signature) {
  v1::LaunchPlan plan;
  *plan.mutable_global_shape() = bound.global_shape();
  const v1::DynamicParams size = SizeOfSpec(bound).value();
  *plan.mutable_local_shape() = size.local_shape();
  if (size.local_shape().empty()) plan.add_local_shape(size.local_size());
  const auto& required = signature.required_group_shape();
  if (bound.local_shape().empty() && required.size() >= plan.local_shape_size())
    plan.mutable_local_shape()->Assign(
        required.begin(), required.begin() + plan.global_shape_size());
  for (int i = 0; i < signature.arguments_size(); ++i) {
    v1::Argument& argument = *plan.add_arguments()->mutable_argument() =
        signature.arguments(i);
    if (argument.kind() == v1::Argument::IMAGE)
      SetPixelType(bound.arguments(i), v1::SCALAR_TYPE_FLOAT, argument);
  }
  ImposeSpec(bound, plan);
  return plan;
}

void ImposeSpec(const v1::LaunchSpec& bound, v1::LaunchPlan& plan) {
  *plan.mutable_global_offset() = bound.global_offset();
  plan.set_runtime_picks_group(bound.runtime_picks_group());
  for (int i = 0; i < bound.arguments_size(); ++i)
    ImposeArgument(bound.arguments(i), *plan.mutable_arguments(i));
}

void ImposeArgument(const v1::ArgumentSpec& bound, v1::ArgumentPlan& plan) {
  if (bound.has_elements()) plan.set_elements(bound.elements());
  Impose(bound.fills(), *plan.mutable_fills());
  Impose(bound.other_fills(), *plan.mutable_other_fills());
  if (!bound.image_shape().empty())
    *plan.mutable_image_shape() = bound.image_shape();
  if (bound.has_image_format())
    *plan.mutable_image_format() = bound.image_format();
  if (bound.has_random_stream()) plan.set_random_stream(bound.random_stream());
  if (bound.lane_type() != v1::SCALAR_TYPE_UNSPECIFIED)
    plan.set_lane_type(bound.lane_type());
  if (bound.has_sampler()) *plan.mutable_sampler() = bound.sampler();
  if (bound.has_view()) *plan.mutable_view() = bound.view();
  if (bound.has_captured_output())
    *plan.mutable_captured_output() = bound.captured_output();
  if (bound.is_null()) {
    plan.set_is_null(true);
    plan.clear_elements();
    plan.clear_fills();
    plan.clear_other_fills();
  }
}

}  // namespace clharvest
