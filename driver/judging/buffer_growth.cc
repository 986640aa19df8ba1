#include "driver/judging/buffer_growth.h"

#include <algorithm>
#include <array>

#include "driver/judging/outcome_rules.h"
#include "driver/judging/output_comparison.h"

namespace clharvest {
namespace {

// A buffer grows by each of these factors in turn, to 1,024 times its length.
constexpr std::array<int64_t, 4> kGrowthFactors = {2, 4, 8, 16};

bool IsSuspect(int place, const worker::Observations& seen) {
  return !seen.has_trespassed_buffer() || seen.trespassed_buffer() == place;
}

}  // namespace

BufferGrowth::BufferGrowth(const worker::PlanRequest& request,
                           const v1::LaunchPlan& plan) {
  const bool guessed = request.inputs() == v1::INPUTS_AUTO &&
                       MemoryCheckOf(plan) != v1::Result::FULL;
  int place = 0;
  for (const int position : BufferPositions(plan)) {
    if (plan.arguments(position).image_shape().empty())
      buffers_[place] = {
          position,
          guessed && !request.launch().arguments(position).has_elements()};
    ++place;
  }
}

bool BufferGrowth::IsToBlame(const worker::Observations& seen) const {
  return !buffers_.empty() &&
         std::ranges::all_of(buffers_, [&](const auto& entry) {
           return entry.second.may_grow || !IsSuspect(entry.first, seen);
         });
}

bool BufferGrowth::Grow(const worker::Observations& seen,
                        v1::LaunchPlan& plan) {
  bool grown = false;
  for (auto& [place, buffer] : buffers_) {
    if (seen.before_start() || !IsSuspect(place, seen) || !buffer.may_grow ||
        buffer.times_grown == kGrowthFactors.size())
      continue;
    v1::ArgumentPlan& argument = *plan.mutable_arguments(buffer.position);
    argument.set_elements(argument.elements() *
                          kGrowthFactors[buffer.times_grown++]);
    grown = true;
  }
  return grown;
}

}  // namespace clharvest
