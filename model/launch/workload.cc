#include "model/launch/workload.h"

#include <algorithm>

#include "model/launch/buffer_content.h"
#include "model/launch/launch_plan.h"

namespace clharvest {

worker::Workload WorkloadOf(const v1::LaunchPlan& plan) {
  worker::Workload workload;
  workload.set_seed(plan.seed());
  worker::Workload::Step& step = *workload.add_steps();
  *step.mutable_global_shape() = plan.global_shape();
  *step.mutable_local_shape() = plan.local_shape();
  for (int i = 0; i < plan.arguments_size(); ++i) {
    v1::ArgumentPlan content = plan.arguments(i);
    content.set_random_stream(StreamOf(plan, i));
    worker::Workload::Argument& argument = *step.add_arguments();
    if (!IsTransferred(content.argument())) {
      *argument.mutable_own() = std::move(content);
      continue;
    }
    argument.set_buffer(workload.buffers_size());
    worker::Workload::Buffer& buffer = *workload.add_buffers();
    buffer.set_name(content.argument().name().empty()
                        ? std::to_string(i)
                        : content.argument().name());
    buffer.set_position(i);
    *buffer.mutable_content() = std::move(content);
  }
  return workload;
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
    if (!IsTransferred(argument.argument())) continue;
    if (argument.field_roles().empty()) unread.push_back(place);
    ++place;
  }
  return is_analysed ? unread : std::vector<int>();
}

}  // namespace clharvest
