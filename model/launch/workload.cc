#include "model/launch/workload.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/launch/buffer_content.h"
#include "model/launch/launch_plan.h"
#include "model/launch/launch_size.h"
#include "model/launch/scalar_type.h"

namespace clharvest {

namespace {

void AddStep(const v1::LaunchPlan& plan, int number,
             worker::Workload& workload) {
  const v1::LaunchPlan& planned = StepOf(plan, number);
  worker::Workload::Step& step = *workload.add_steps();
  *step.mutable_global_shape() = planned.global_shape();
  *step.mutable_local_shape() = planned.local_shape();
  *step.mutable_global_offset() = planned.global_offset();
  step.set_runtime_picks_group(planned.runtime_picks_group());
  for (int i = 0; i < planned.arguments_size(); ++i) {
    v1::ArgumentPlan content = planned.arguments(i);
    content.set_random_stream(StreamOf(planned, i));
    worker::Workload::Argument& argument = *step.add_arguments();
    if (content.has_view()) {
      argument.set_buffer(PlaceOfBuffer(plan, content.view().buffer()));
      argument.set_offset(content.view().offset());
      argument.set_bytes(BufferBytes(content));
    } else if (HasOwnBuffer(content)) {
      argument.set_buffer(workload.buffers_size());
      worker::Workload::Buffer& buffer = *workload.add_buffers();
      const std::string& name = content.argument().name();
      buffer.set_name(
          (plan.steps().empty() ? "" : fmt::format("step{}.", number)) +
          (name.empty() ? std::to_string(i) : name));
      buffer.set_position(IsComposite(plan) ? argument.buffer() : i);
      *buffer.mutable_content() = std::move(content);
    } else {
      *argument.mutable_own() = std::move(content);
    }
  }
}

}  // namespace

bool HasOwnBuffer(const v1::ArgumentPlan& argument) {
  return IsTransferred(argument.argument()) && !argument.is_null() &&
         !argument.has_view();
}

int PlaceOfBuffer(const v1::LaunchPlan& plan, std::string_view name) {
  for (int place = 0; place < plan.buffers_size(); ++place) {
    if (plan.buffers(place).argument().name() == name) return place;
  }
  return -1;
}

worker::Workload WorkloadOf(const v1::LaunchPlan& plan) {
  worker::Workload workload;
  workload.set_seed(plan.seed());
  for (const v1::ArgumentPlan& named : plan.buffers()) {
    worker::Workload::Buffer& buffer = *workload.add_buffers();
    buffer.set_name(named.argument().name());
    buffer.set_position(workload.buffers_size() - 1);
    *buffer.mutable_content() = named;
  }
  for (int step = 0; step < StepCount(plan); ++step)
    AddStep(plan, step, workload);
  return workload;
}

v1::LaunchPlan StepAlone(const v1::LaunchPlan& plan, int step) {
  v1::LaunchPlan alone = StepOf(plan, step);
  alone.set_seed(plan.seed());
  alone.clear_buffers();
  for (v1::ArgumentPlan& argument : *alone.mutable_arguments()) {
    if (!argument.has_view()) continue;
    const std::string& name = argument.view().buffer();
    const v1::ArgumentPlan& buffer = plan.buffers(PlaceOfBuffer(plan, name));
    if (PlaceOfBuffer(alone, name) < 0) *alone.add_buffers() = buffer;
    if (!buffer.image_shape().empty()) {
      *argument.mutable_image_shape() = buffer.image_shape();
      if (buffer.has_image_format())
        *argument.mutable_image_format() = buffer.image_format();
      argument.mutable_argument()->set_scalar_type(
          buffer.argument().scalar_type());
      argument.mutable_argument()->set_lanes(buffer.argument().lanes());
    }
    const int64_t element = ElementBytes(argument.argument());
    if (argument.elements() == 0)
      argument.set_elements(
          (BufferBytes(buffer) - argument.view().offset() + element - 1) /
          element);
  }
  return alone;
}

int64_t WorkItemsOf(const v1::LaunchPlan& plan) {
  int64_t items = 0;
  for (int step = 0; step < StepCount(plan); ++step)
    items += ShapeVolume(StepOf(plan, step).global_shape());
  return items;
}

const v1::ArgumentPlan& ContentOf(const worker::Workload& workload,
                                  const worker::Workload::Argument& argument) {
  return argument.has_buffer() ? workload.buffers(argument.buffer()).content()
                               : argument.own();
}

std::vector<int> UnreadBuffers(const v1::LaunchPlan& plan) {
  std::vector<int> unread;
  bool is_analysed = false;
  int place = 0;
  for (const v1::ArgumentPlan& argument : plan.arguments()) {
    for (const v1::FieldRole& entry : argument.field_roles())
      is_analysed = is_analysed || entry.role() != v1::FieldRole::GIVEN;
    if (!HasOwnBuffer(argument)) continue;
    if (argument.field_roles().empty()) unread.push_back(place);
    ++place;
  }
  return is_analysed && !IsComposite(plan) ? unread : std::vector<int>();
}

}  // namespace clharvest
