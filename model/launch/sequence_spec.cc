#include "model/launch/sequence_spec.h"

#include <re2/re2.h>

#include <map>

#include "base/strings.h"
#include "model/launch/argument_binding.h"
#include "model/launch/launch_plan.h"
#include "model/launch/launch_spec.h"
#include "model/launch/scalar_type.h"
#include "model/launch/workload.h"

namespace clharvest {
namespace {

struct Viewer {
  int step;
  const v1::Argument& parameter;
  const v1::ArgumentSpec& spec;
};

std::vector<Viewer> ViewersOf(const v1::LaunchSpec& bound, int place,
                              const std::vector<v1::Signature>& signatures) {
  std::vector<Viewer> viewers;
  for (int step = 0; step < StepCount(bound); ++step) {
    for (const v1::ArgumentSpec& spec : StepOf(bound, step).arguments()) {
      if (spec.view().buffer() != bound.buffers(place).name()) continue;
      viewers.push_back(
          {step,
           signatures.at(static_cast<size_t>(step)).arguments(spec.position()),
           spec});
    }
  }
  return viewers;
}

Status CheckView(const Viewer& viewer, const v1::Argument& type,
                 const v1::ArgumentSpec& buffer) {
  if (viewer.parameter.image_dimensions() != type.image_dimensions() ||
      viewer.parameter.image_form() != type.image_form())
    return InvalidArgument("it is another kind of object in an earlier use");
  if (type.image_dimensions() != 0 || !buffer.has_elements()) return OkStatus();
  const int64_t bytes = buffer.elements() * ElementBytes(type);
  const int64_t offset = viewer.spec.view().offset();
  // A captured view's last element may be cut short.
  const int64_t last = std::max<int64_t>(viewer.spec.elements() - 1, 0) *
                       ElementBytes(viewer.parameter);
  if (offset + last < bytes) return OkStatus();
  return InvalidArgument("the view reaches past its {}", Count(bytes, "byte"));
}

}  // namespace

Status CheckSteps(const v1::LaunchSpec& spec, const Limits& limits) {
  if (spec.steps_size() > limits.steps) {
    return OverLimit(limits, &Limits::steps,
                     "a sequence of " + Count(spec.steps_size(), "step"));
  }
  if (spec.steps().empty()) return OkStatus();
  if (!spec.arguments().empty() || !spec.global_shape().empty() ||
      !spec.local_shape().empty() || !spec.global_offset().empty() ||
      !spec.global_formulas().empty() || !spec.local_formulas().empty() ||
      spec.runtime_picks_group() ||
      (!spec.kernel_name().empty() &&
       spec.kernel_name() != spec.steps(0).kernel_name())) {
    return InvalidArgument(
        "in a sequence, the kernel, sizes and arguments belong to the steps");
  }
  for (int i = 0; i < spec.steps_size(); ++i) {
    if (spec.steps(i).kernel_name().empty())
      return InvalidArgument("step {} names no kernel", i);
    if (IsComposite(spec.steps(i)))
      return InvalidArgument("step {} has steps or buffers of its own", i);
  }
  return OkStatus();
}

Status CheckSequenceForm(const v1::LaunchSpec& spec, const Limits& limits) {
  RETURN_IF_ERROR(CheckSteps(spec, limits));
  // Names become those of files.
  static const RE2 is_name(R"([A-Za-z_][\w-]{0,99})");
  std::map<std::string, bool> is_viewed;
  for (const v1::ArgumentSpec& buffer : spec.buffers()) {
    if (!RE2::FullMatch(buffer.name(), is_name)) {
      return InvalidArgument(
          "a buffer's name has up to 100 ASCII letters, digits, _ and -, and "
          "starts with a letter or _, unlike '{}'",
          buffer.name());
    }
    if (!is_viewed.emplace(buffer.name(), false).second)
      return InvalidArgument("two buffers are named '{}'", buffer.name());
    if (buffer.has_view() || buffer.is_null())
      return InvalidArgument("the buffer '{}' is a view or NULL",
                             buffer.name());
  }
  for (int step = 0; step < StepCount(spec); ++step) {
    for (const v1::ArgumentSpec& argument : StepOf(spec, step).arguments()) {
      if (!argument.has_view()) continue;
      const v1::View& view = argument.view();
      if (!is_viewed.contains(view.buffer())) {
        return InvalidArgument(
            "{}",
            AboutStep(spec, step,
                      fmt::format("'{}' is not among the launch's buffers",
                                  view.buffer())));
      }
      if (view.offset() < 0 || view.offset() > int64_t{1} << 40)
        return InvalidArgument("a view's offset must be from 0 to 2^40");
      is_viewed[view.buffer()] = true;
    }
  }
  for (const auto& [name, viewed] : is_viewed) {
    if (!viewed)
      return InvalidArgument("no argument is given the buffer '{}'", name);
  }
  return OkStatus();
}

StatusOr<v1::LaunchSpec> BindSteps(
    const v1::LaunchSpec& spec, std::string_view first_kernel,
    const std::vector<v1::Signature>& signatures) {
  v1::LaunchSpec bound = spec;
  for (int i = 0; i < StepCount(spec); ++i) {
    const v1::LaunchSpec& step = StepOf(spec, i);
    StatusOr<v1::LaunchSpec> one =
        BindSpec(step, i == 0 ? first_kernel : step.kernel_name(),
                 signatures.at(static_cast<size_t>(i)));
    if (!one.ok())
      return InvalidArgument("{}", AboutStep(spec, i, MessageOf(one.status())));
    MutableStep(bound, i) = *std::move(one);
  }
  for (int place = 0; place < bound.buffers_size(); ++place) {
    v1::ArgumentSpec& buffer = *bound.mutable_buffers(place);
    const v1::Argument type = TypeOfBuffer(bound, place, signatures);
    const std::string subject = fmt::format("the buffer '{}'", buffer.name());
    Status status = BindArgument(type, spec.captured(), buffer);
    if (spec.captured() && !buffer.has_elements())
      status.Update(InvalidArgument("a captured launch must give its content"));
    if (!status.ok()) return Annotate(status, subject);
    for (const Viewer& viewer : ViewersOf(bound, place, signatures)) {
      status = CheckView(viewer, type, buffer);
      if (status.ok()) continue;
      return Annotate(status,
                      AboutStep(spec, viewer.step,
                                fmt::format("{} does not suit '{}'", subject,
                                            Declaration(viewer.parameter))));
    }
  }
  return bound;
}

v1::Argument TypeOfBuffer(const v1::LaunchSpec& bound, int place,
                          const std::vector<v1::Signature>& signatures) {
  const std::vector<Viewer> viewers = ViewersOf(bound, place, signatures);
  v1::Argument type = viewers.at(0).parameter;
  const bool is_mixed = std::ranges::any_of(viewers, [&](const Viewer& viewer) {
    return !HaveOneType(viewer.parameter, type) ||
           viewer.spec.view().offset() %
                   std::max<int64_t>(ElementBytes(type), 1) !=
               0;
  });
  if (type.kind() != v1::Argument::IMAGE && is_mixed && bound.captured()) {
    type.Clear();
    type.set_type_name("uchar");
    type.set_scalar_type(v1::SCALAR_TYPE_UCHAR);
    type.set_lanes(1);
  }
  if (type.kind() != v1::Argument::IMAGE) type.set_kind(v1::Argument::GLOBAL);
  type.set_name(bound.buffers(place).name());
  type.set_is_const(std::ranges::all_of(viewers, [](const Viewer& viewer) {
    return viewer.parameter.is_const() ||
           viewer.parameter.kind() == v1::Argument::CONSTANT;
  }));
  return type;
}

bool HaveOneType(const v1::Argument& first, const v1::Argument& second) {
  if (first.kind() == v1::Argument::IMAGE) return true;
  return ElementBytes(first) == ElementBytes(second) &&
         std::ranges::equal(FieldsOf(first), FieldsOf(second),
                            [](const v1::Field& a, const v1::Field& b) {
                              return a.SerializeAsString() ==
                                     b.SerializeAsString();
                            });
}

}  // namespace clharvest
