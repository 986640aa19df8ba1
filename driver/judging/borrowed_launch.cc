#include "driver/judging/borrowed_launch.h"

#include <algorithm>
#include <vector>

#include "base/strings.h"
#include "model/launch/buffer_content.h"
#include "model/launch/launch_plan.h"
#include "model/launch/launch_spec.h"
#include "model/launch/plan_digest.h"
#include "model/launch/scalar_type.h"
#include "model/launch/workload.h"

namespace clharvest {
namespace {

std::vector<int> InputPositions(const v1::LaunchPlan& plan) {
  std::vector<int> positions;
  for (int i = 0; i < plan.arguments_size(); ++i) {
    if (plan.arguments(i).argument().kind() != v1::Argument::LOCAL)
      positions.push_back(i);
  }
  return positions;
}

// Names, const and the choice of constant or global memory change no byte.
bool TakesSameBytes(const v1::Argument& first, const v1::Argument& second) {
  const auto kind = [](const v1::Argument& argument) {
    return argument.kind() == v1::Argument::CONSTANT ? v1::Argument::GLOBAL
                                                     : argument.kind();
  };
  if (kind(first) != kind(second) ||
      first.image_dimensions() != second.image_dimensions())
    return false;
  // An image's type is the plan's to say.
  if (first.kind() == v1::Argument::IMAGE) return true;
  return ElementBytes(first) == ElementBytes(second) &&
         std::ranges::equal(FieldsOf(first), FieldsOf(second),
                            [](const v1::Field& a, const v1::Field& b) {
                              return a.offset() == b.offset() &&
                                     a.lanes() == b.lanes() &&
                                     a.scalar_type() == b.scalar_type();
                            });
}

// The same fills, under the borrower's names for the fields.
Fills Renamed(Fills fills, const v1::Argument& lender,
              const v1::Argument& borrower) {
  for (v1::Fill& fill : fills) {
    for (int i = 0; i < lender.fields_size(); ++i) {
      if (lender.fields(i).name() != fill.field()) continue;
      fill.set_field(borrower.lanes() == 0 ? borrower.fields(i).name() : "");
      break;
    }
  }
  return fills;
}

v1::ArgumentSpec SpecOfArgument(const v1::LaunchPlan& plan, int index,
                                const v1::Argument& borrower, int position) {
  const v1::ArgumentPlan& planned = plan.arguments(index);
  const v1::Argument& lender = planned.argument();
  v1::ArgumentSpec spec;
  spec.set_position(position);
  spec.set_is_null(planned.is_null());
  if (planned.is_null()) return spec;
  if (StreamOf(plan, index) != position)
    spec.set_random_stream(StreamOf(plan, index));
  *(lender.kind() == v1::Argument::VALUE ? spec.mutable_value()
                                         : spec.mutable_fills()) =
      Renamed(planned.fills(), lender, borrower);
  *spec.mutable_other_fills() =
      Renamed(planned.other_fills(), lender, borrower);
  if (lender.kind() == v1::Argument::SAMPLER) {
    *spec.mutable_sampler() = planned.sampler();
  } else if (lender.kind() == v1::Argument::IMAGE) {
    *spec.mutable_image_shape() = planned.image_shape();
    if (planned.has_image_format()) {
      *spec.mutable_image_format() = planned.image_format();
    } else {
      spec.set_channel_type(lender.scalar_type());
    }
  } else if (lender.kind() != v1::Argument::VALUE) {
    spec.set_elements(planned.elements());
  }
  return spec;
}

void ChooseShapes(const v1::LaunchPlan& plan, const v1::Signature& signature,
                  v1::LaunchSpec& spec) {
  if (spec.global_shape().empty()) {
    *spec.mutable_global_shape() = plan.global_shape();
    if (spec.global_offset().empty())
      *spec.mutable_global_offset() = plan.global_offset();
  }
  if (!spec.local_shape().empty() || spec.runtime_picks_group()) return;
  const int dimensions = spec.global_shape_size();
  if (!signature.required_group_shape().empty()) {
    spec.mutable_local_shape()->Add(
        signature.required_group_shape().begin(),
        signature.required_group_shape().begin() + dimensions);
  } else if (plan.runtime_picks_group() &&
             std::all_of(
                 spec.arguments().begin(), spec.arguments().end(),
                 [&](const v1::ArgumentSpec& given) {
                   return given.has_elements() ||
                          signature.arguments(given.position()).kind() !=
                              v1::Argument::LOCAL;
                 })) {
    spec.set_runtime_picks_group(true);
  } else if (std::ranges::equal(
                 spec.global_shape(), plan.local_shape(),
                 [](int64_t all, int64_t group) { return all % group == 0; })) {
    *spec.mutable_local_shape() = plan.local_shape();
  }
}

}  // namespace

Status CheckOwnLaunch(const v1::LaunchSpec& own) {
  if (IsComposite(own) || own.captured())
    return InvalidArgument(
        "a candidate's own launch has no steps, named buffers or captured "
        "inputs");
  for (v1::ArgumentSpec argument : own.arguments()) {
    argument.clear_argument();
    argument.clear_elements();
    if (argument.ByteSizeLong() != 0) {
      return InvalidArgument(
          "a candidate gets the reference's inputs; its own launch may give "
          "only its kernel, its shapes and the lengths of local buffers");
    }
  }
  return OkStatus();
}

StatusOr<v1::LaunchSpec> BorrowLaunch(const v1::LaunchPlan& plan,
                                      const v1::Signature& signature,
                                      const v1::LaunchSpec& own) {
  const std::vector<int> lent = InputPositions(plan);
  const auto wanted =
      std::count_if(signature.arguments().begin(), signature.arguments().end(),
                    [](const v1::Argument& argument) {
                      return argument.kind() != v1::Argument::LOCAL;
                    });
  if (wanted != std::ssize(lent)) {
    return InvalidArgument(
        "it takes {} beside local buffers, and the reference {}",
        Count(wanted, "argument"), lent.size());
  }
  ASSIGN_OR_RETURN(v1::LaunchSpec spec,
                   BindSpec(own, "the candidate", signature));
  auto next = lent.begin();
  for (int i = 0; i < signature.arguments_size(); ++i) {
    const v1::Argument& borrower = signature.arguments(i);
    v1::ArgumentSpec& entry = *spec.mutable_arguments(i);
    if (borrower.kind() == v1::Argument::LOCAL) {
      entry.set_position(i);
      continue;
    }
    if (entry.has_elements()) {
      return InvalidArgument(
          "its launch gives a length to '{}', which is not a local buffer",
          Declaration(borrower));
    }
    const v1::Argument& lender = plan.arguments(*next).argument();
    if (!TakesSameBytes(lender, borrower)) {
      return InvalidArgument("it takes '{}' where the reference takes '{}'{}",
                             Declaration(borrower), Declaration(lender),
                             borrower.type_name() == lender.type_name() &&
                                     borrower.kind() == lender.kind()
                                 ? ", and the two define that type differently"
                                 : "");
    }
    entry = SpecOfArgument(plan, *next++, borrower, i);
  }
  ChooseShapes(plan, signature, spec);
  return spec;
}

bool SuitsSignature(const v1::LaunchPlan& plan,
                    const v1::Signature& signature) {
  const auto& required = signature.required_group_shape();
  for (int d = 0; d < required.size(); ++d) {
    if (required[d] != (d < plan.local_shape_size() ? plan.local_shape(d) : 1))
      return false;
  }
  return std::equal(
      plan.arguments().begin(), plan.arguments().end(),
      signature.arguments().begin(), signature.arguments().end(),
      [](const v1::ArgumentPlan& planned, const v1::Argument& argument) {
        return planned.argument().kind() == argument.kind() &&
               TakesSameBytes(planned.argument(), argument);
      });
}

bool SameInputs(const v1::LaunchPlan& first, const v1::LaunchPlan& second) {
  const worker::Workload ours = WorkloadOf(first);
  const worker::Workload theirs = WorkloadOf(second);
  const auto same = [&](int i, int j) {
    const v1::ArgumentPlan& a = ContentOf(ours, ours.steps(0).arguments(i));
    const v1::ArgumentPlan& b = ContentOf(theirs, theirs.steps(0).arguments(j));
    return TakesSameBytes(a.argument(), b.argument()) &&
           ContentRecipe(a) == ContentRecipe(b);
  };
  return first.seed() == second.seed() &&
         std::ranges::equal(InputPositions(first), InputPositions(second),
                            same);
}

}  // namespace clharvest
