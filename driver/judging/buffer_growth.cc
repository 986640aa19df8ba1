#include "driver/judging/buffer_growth.h"

#include <algorithm>
#include <array>
#include <vector>

#include "driver/judging/outcome_rules.h"
#include "driver/judging/output_comparison.h"
#include "driver/judging/trials/buffer_roles.h"
#include "model/launch/workload.h"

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
  const auto add = [&](const v1::ArgumentPlan& buffer,
                       const v1::ArgumentSpec& given) {
    if (buffer.image_shape().empty())
      buffers_[place] = {guessed && !given.has_elements()};
    ++place;
  };
  for (int i = 0; i < plan.buffers_size(); ++i)
    add(plan.buffers(i), request.launch().buffers(i));
  for (int step = 0; step < StepCount(plan); ++step) {
    for (const int position : BufferPositions(StepOf(plan, step)))
      add(StepOf(plan, step).arguments(position),
          StepOf(request.launch(), step).arguments(position));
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
  const std::vector<v1::ArgumentPlan*> by_place = BuffersOf(plan);
  bool grown = false;
  for (auto& [place, buffer] : buffers_) {
    if (seen.before_start() || !IsSuspect(place, seen) || !buffer.may_grow ||
        buffer.times_grown == kGrowthFactors.size())
      continue;
    v1::ArgumentPlan& argument = *by_place.at(static_cast<size_t>(place));
    argument.set_elements(argument.elements() *
                          kGrowthFactors[buffer.times_grown++]);
    grown = true;
  }
  return grown;
}

}  // namespace clharvest
