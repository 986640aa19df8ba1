#include "driver/judging/trials/fresh_inputs.h"

#include <algorithm>
#include <bit>
#include <set>

#include "driver/judging/output_comparison.h"
#include "model/launch/buffer_content.h"
#include "model/launch/scalar_type.h"
#include "model/launch/workload.h"

namespace clharvest {
namespace {

void RefreshStream(std::span<const int32_t> streams, uint64_t secret,
                   int stream, v1::ArgumentPlan& argument) {
  if (std::ranges::count(streams, stream) > 0)
    argument.set_random_stream(static_cast<int32_t>(
        RandomDraw(secret, static_cast<uint64_t>(stream)) >> 33));
}

}  // namespace

FreshInputs FreshInputsOf(const v1::LaunchPlan& plan,
                          const std::vector<KernelInput>& inputs) {
  std::set<int32_t> streams;
  const worker::Workload workload = WorkloadOf(plan);
  for (const worker::Workload::Buffer& buffer : workload.buffers())
    streams.insert(buffer.content().random_stream());
  for (const KernelInput& input : inputs) {
    if (input.is_value || input.steers()) streams.erase(StreamOf(plan, input));
  }
  FreshInputs fresh{{streams.begin(), streams.end()}};
  for (const KernelInput& input : inputs) {
    const v1::Fill* fill =
        FillFor(ArgumentOf(plan, input).fills(), input.field.name());
    if (!input.is_value && (!streams.contains(StreamOf(plan, input)) ||
                            fill == nullptr || !IsRandom(*fill)))
      fresh.is_all = false;
  }
  return fresh;
}

void Refresh(std::span<const int32_t> streams, uint64_t secret,
             worker::Workload& workload) {
  for (worker::Workload::Buffer& buffer : *workload.mutable_buffers())
    RefreshStream(streams, secret, buffer.content().random_stream(),
                  *buffer.mutable_content());
}

void Refresh(std::span<const int32_t> streams, uint64_t secret,
             v1::LaunchPlan& plan) {
  for (v1::ArgumentPlan& named : *plan.mutable_buffers())
    RefreshStream(streams, secret, named.random_stream(), named);
  for (int number = 0; number < StepCount(plan); ++number) {
    v1::LaunchPlan& step = MutableStep(plan, number);
    for (const int position : BufferPositions(step))
      RefreshStream(streams, secret, StreamOf(step, position),
                    *step.mutable_arguments(position));
  }
}

void Jitter(const v1::ArgumentPlan& argument, uint64_t seed,
            std::string& content) {
  constexpr double kShareOfRtol = 0.3;
  const v1::Argument type = ContentType(argument);
  const int64_t element_bytes = ElementBytes(type);
  for (const v1::Field& field : FieldsOf(type)) {
    const v1::ScalarType scalar = field.scalar_type();
    if (!IsFloat(scalar)) continue;
    const double scale = kShareOfRtol * DefaultRtol(scalar) * 0x1p-53;
    const int64_t lane_bytes = ScalarBytes(scalar);
    for (int64_t start = field.offset(); start < std::ssize(content);
         start += element_bytes) {
      for (int64_t lane = 0; lane < field.lanes(); ++lane) {
        char* at = content.data() + start + lane * lane_bytes;
        const double value = ReadLane(scalar, at);
        const auto draw = static_cast<double>(
            RandomDraw(RandomDraw(0, seed), std::bit_cast<uint64_t>(value)) >>
            11);
        WriteLane(scalar, value * (1 - scale * draw), at);
      }
    }
  }
}

}  // namespace clharvest
