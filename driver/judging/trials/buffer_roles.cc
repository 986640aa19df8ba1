#include "driver/judging/trials/buffer_roles.h"

#include <algorithm>
#include <functional>
#include <set>

#include "base/strings.h"
#include "model/launch/launch_plan.h"
#include "model/launch/scalar_type.h"
#include "model/launch/workload.h"

namespace clharvest {
namespace {

// Visits each buffer argument, with its step, its position and its place.
void ForEachUse(const v1::LaunchPlan& plan,
                const std::function<void(int, int, size_t)>& visit) {
  const worker::Workload workload = WorkloadOf(plan);
  for (int step = 0; step < workload.steps_size(); ++step) {
    for (int i = 0; i < workload.steps(step).arguments_size(); ++i) {
      const worker::Workload::Argument& given =
          workload.steps(step).arguments(i);
      if (given.has_buffer())
        visit(step, i, static_cast<size_t>(given.buffer()));
    }
  }
}

std::vector<const KernelInput*> InputsIn(
    const v1::LaunchPlan& plan, const v1::ArgumentPlan* buffer,
    const std::vector<KernelInput>& inputs) {
  std::vector<const KernelInput*> found;
  for (const KernelInput& input : inputs) {
    if (&ArgumentOf(plan, input) == buffer) found.push_back(&input);
  }
  return found;
}

// A file's bytes, and zeros, mean the same in any type.
bool HasLiteralContent(const v1::ArgumentPlan& buffer) {
  if (buffer.fills_size() != 1) return false;
  const auto& numbers = buffer.fills(0).values().numbers();
  return buffer.fills(0).has_data() ||
         (numbers.size() == 1 && numbers[0] == "0");
}

}  // namespace

std::vector<BufferRole> RolesOfBuffers(const v1::LaunchPlan& plan,
                                       const StepTraits& traits) {
  const auto count = static_cast<size_t>(WorkloadOf(plan).buffers_size());
  std::vector<int> last_write(count, -1);
  std::vector<int> last_use(count, -1);
  ForEachUse(plan, [&](int step, int position, size_t place) {
    const auto& known = traits.at(static_cast<size_t>(step)).arguments();
    const v1::Argument& parameter =
        StepOf(plan, step).arguments(position).argument();
    last_use[place] = step;
    if (known.empty() ? !parameter.is_const() &&
                            parameter.kind() != v1::Argument::CONSTANT
                      : known[position].is_written())
      last_write[place] = step;
  });
  std::vector<BufferRole> roles;
  for (size_t place = 0; place < count; ++place)
    roles.push_back(last_write[place] < 0 ? BufferRole::kInput
                    : last_write[place] < last_use[place]
                        ? BufferRole::kIntermediate
                        : BufferRole::kOutput);
  return roles;
}

StatusOr<int> FindBuffer(const v1::LaunchPlan& plan, const std::string& name) {
  const worker::Workload workload = WorkloadOf(plan);
  std::vector<std::string> names;
  for (const worker::Workload::Buffer& buffer : workload.buffers()) {
    if (buffer.name() == name) return static_cast<int>(names.size());
    names.push_back(buffer.name());
  }
  std::set<size_t> own;
  std::set<size_t> viewed;
  ForEachUse(plan, [&](int step, int position, size_t place) {
    const v1::ArgumentPlan& argument = StepOf(plan, step).arguments(position);
    if (argument.argument().name() == name ||
        (plan.steps().empty() && ParseInteger(name) == position))
      (argument.has_view() ? viewed : own).insert(place);
  });
  const std::set<size_t>& places = own.empty() ? viewed : own;
  if (places.size() == 1) return static_cast<int>(*places.begin());
  if (places.empty())
    return NotFound("'{}' is not among the buffers {}", name,
                    Join(names, ", "));
  std::vector<std::string> meant;
  meant.reserve(places.size());
  for (const size_t place : places) meant.push_back(names[place]);
  return InvalidArgument("'{}' may mean {}", name, Join(meant, " or "));
}

std::vector<v1::ArgumentPlan*> BuffersOf(v1::LaunchPlan& plan) {
  std::vector<v1::ArgumentPlan*> buffers;
  for (v1::ArgumentPlan& named : *plan.mutable_buffers())
    buffers.push_back(&named);
  for (int step = 0; step < StepCount(plan); ++step) {
    for (v1::ArgumentPlan& argument :
         *MutableStep(plan, step).mutable_arguments()) {
      if (HasOwnBuffer(argument)) buffers.push_back(&argument);
    }
  }
  return buffers;
}

v1::LaunchPlan WithAccessTypes(v1::LaunchPlan plan, const StepTraits& traits,
                               const std::vector<KernelInput>& inputs) {
  const std::vector<v1::ArgumentPlan*> buffers = BuffersOf(plan);
  std::vector<std::set<v1::ScalarType>> types(buffers.size());
  ForEachUse(plan, [&](int step, int position, size_t place) {
    const auto& known = traits.at(static_cast<size_t>(step)).arguments();
    const v1::Argument& parameter =
        StepOf(plan, step).arguments(position).argument();
    types[place].insert(!PointsToBytes(parameter) ? parameter.scalar_type()
                        : known.empty()           ? v1::SCALAR_TYPE_UNSPECIFIED
                                        : known[position].accessed_as());
  });
  for (size_t place = 0; place < buffers.size(); ++place) {
    v1::ArgumentPlan& buffer = *buffers[place];
    if (!PointsToBytes(buffer.argument()) || types[place].size() != 1 ||
        buffer.lane_type() != v1::SCALAR_TYPE_UNSPECIFIED)
      continue;
    const v1::ScalarType type = *types[place].begin();
    if (ScalarBytes(type) < 2 || buffer.elements() % ScalarBytes(type) != 0)
      continue;
    const bool is_free = std::ranges::none_of(
        InputsIn(plan, &buffer, inputs), [](const KernelInput* input) {
          return input->is_given || input->steers();
        });
    if (!is_free && !HasLiteralContent(buffer)) continue;
    buffer.set_lane_type(type);
    buffer.clear_other_fills();
    if (!HasLiteralContent(buffer)) FillPlainly(buffer);
  }
  return plan;
}

v1::LaunchPlan WithoutStaleOutput(v1::LaunchPlan plan, const StepTraits& traits,
                                  const std::vector<KernelInput>& inputs) {
  if (std::ranges::any_of(traits, [](const worker::KernelTraits& step) {
        return step.arguments().empty();
      }))
    return plan;
  const std::vector<BufferRole> roles = RolesOfBuffers(plan, traits);
  auto role = roles.begin();
  for (v1::ArgumentPlan* buffer : BuffersOf(plan)) {
    if (*role++ != BufferRole::kInput && InputsIn(plan, buffer, inputs).empty())
      FillPlainly(*buffer);
  }
  return plan;
}

}  // namespace clharvest
