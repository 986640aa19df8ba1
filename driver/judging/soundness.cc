#include "driver/judging/soundness.h"

#include <algorithm>
#include <cmath>

#include "driver/judging/outcome_rules.h"
#include "model/launch/image_format.h"
#include "model/launch/launch_plan.h"
#include "model/launch/launch_size.h"
#include "model/launch/scalar_type.h"
#include "model/launch/workload.h"

namespace clharvest {
namespace {

bool AreSoundTimings(const worker::Timings& timings, int64_t most) {
  // Sums of a few cannot overflow.
  constexpr int64_t kLongest = int64_t{1} << 60;
  return timings.samples_size() <= most && timings.dropped_samples() >= 0 &&
         v1::Result::Stop_IsValid(timings.stopped_by()) &&
         std::all_of(timings.samples().begin(), timings.samples().end(),
                     [](const v1::Sample& sample) {
                       return sample.kernel_time_ns() > 0 &&
                              sample.kernel_time_ns() < kLongest &&
                              sample.transfer_time_ns() >= 0 &&
                              sample.transfer_time_ns() < kLongest;
                     });
}

bool IsSoundContent(const v1::ArgumentPlan& argument) {
  const v1::Argument& type = argument.argument();
  if (argument.has_image_format()) {
    const StatusOr<PixelFormat> format =
        ParseImageFormat(argument.image_format());
    if (!format.ok() || format->stored != TypeOf(type)) return false;
  }
  if (const v1::ScalarType lane = argument.lane_type();
      lane != v1::SCALAR_TYPE_UNSPECIFIED &&
      (!v1::ScalarType_IsValid(lane) || !PointsToBytes(type) ||
       argument.elements() % ScalarBytes(lane) != 0))
    return false;
  return IsSoundArgument(type) && argument.elements() >= 0 &&
         argument.image_shape_size() <= 3 &&
         (type.kind() == v1::Argument::SAMPLER || ElementBytes(type) > 0);
}

bool IsSoundView(const v1::View& view, const v1::LaunchPlan& plan) {
  const int place = PlaceOfBuffer(plan, view.buffer());
  return place >= 0 && view.offset() >= 0 &&
         view.offset() < BufferBytes(plan.buffers(place));
}

bool IsSoundStep(const v1::LaunchPlan& step, const v1::LaunchPlan& plan) {
  const int dimensions = step.global_shape_size();
  return dimensions >= 1 && dimensions <= 3 &&
         step.local_shape_size() == dimensions &&
         (step.global_offset().empty() ||
          step.global_offset_size() == dimensions) &&
         CheckedVolume(step.global_shape()) &&
         CheckedVolume(step.local_shape()) &&
         std::all_of(step.arguments().begin(), step.arguments().end(),
                     [&](const v1::ArgumentPlan& argument) {
                       return IsSoundContent(argument) &&
                              (!argument.has_view() ||
                               IsSoundView(argument.view(), plan));
                     });
}

}  // namespace

bool IsSoundPlan(const v1::LaunchPlan& plan) {
  if (!std::all_of(plan.buffers().begin(), plan.buffers().end(),
                   IsSoundContent))
    return false;
  for (int step = 0; step < StepCount(plan); ++step) {
    if (!IsSoundStep(StepOf(plan, step), plan)) return false;
  }
  return true;
}

bool IsSoundReply(const worker::DriverRequest& request,
                  const worker::DriverReply& reply) {
  const int64_t runs = request.has_time_floor()
                           ? kFloorRuns
                           : std::max(request.time().runs(),
                                      request.alternate().candidate().runs());
  const std::string& digest = reply.observations().output_digest();
  const auto& kernels = reply.build().kernels();
  return AreSoundTimings(reply.timings(), runs) &&
         AreSoundTimings(reply.reference_timings(), runs) &&
         (!request.alternate().has_reference() ||
          reply.reference_timings().samples_size() ==
              reply.timings().samples_size()) &&
         (runs == 0 || reply.has_disputed_secret() ||
          !reply.timings().samples().empty()) &&
         reply.clock().tick_ns() >= 0 &&
         v1::OutputMatch_IsValid(reply.observations().capture_match()) &&
         worker::DriverReply::Cause_IsValid(reply.cause()) &&
         (digest.empty() || (digest.size() == 64 &&
                             digest.find_first_not_of("0123456789abcdef") ==
                                 std::string::npos)) &&
         std::all_of(kernels.begin(), kernels.end(),
                     [](const worker::BuiltKernel& kernel) {
                       return IsSoundSignature(kernel.signature()) &&
                              kernel.local_memory_bytes() >= 0 &&
                              kernel.local_memory_bytes() < int64_t{1} << 52 &&
                              (!kernel.has_signature() ||
                               kernel.signature().arguments_size() ==
                                   kernel.argument_count());
                     });
}

bool AreSoundTraits(const worker::KernelTraits& traits,
                    const v1::LaunchPlan& step) {
  const auto is_sound = [&](const worker::SlotTraits& slot) {
    if (slot.argument() < 0 || slot.argument() >= step.arguments_size())
      return false;
    return std::all_of(slot.thresholds().begin(), slot.thresholds().end(),
                       [](double number) { return std::isfinite(number); }) &&
           std::ranges::any_of(
               FieldsOf(step.arguments(slot.argument()).argument()),
               [&](const v1::Field& field) {
                 return field.name() == slot.field() && slot.lane() >= 0 &&
                        slot.lane() < field.lanes();
               });
  };
  return traits.arguments_size() == step.arguments_size() &&
         std::all_of(traits.slots().begin(), traits.slots().end(), is_sound) &&
         std::all_of(traits.arguments().begin(), traits.arguments().end(),
                     [](const auto& argument) {
                       return v1::ScalarType_IsValid(argument.accessed_as());
                     });
}

bool IsSoundLane(const worker::DifferingLane& lane,
                 const v1::LaunchPlan& plan) {
  const int64_t bytes =
      v1::ScalarType_IsValid(lane.type()) ? ScalarBytes(lane.type()) : 0;
  return lane.argument() >= 0 && lane.argument() < plan.arguments_size() &&
         lane.offset() >= 0 &&
         ElementBytes(plan.arguments(lane.argument()).argument()) > 0 &&
         bytes > 0 && std::ssize(lane.expected()) == bytes &&
         std::ssize(lane.actual()) == bytes;
}

}  // namespace clharvest
