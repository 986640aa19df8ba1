#include "driver/planner/output/second_opinion.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "driver/planner/output/isolation.h"
#include "model/launch/scalar_type.h"

namespace clharvest {
namespace {

// A launch that writes more is not compared, so that messages stay small.
constexpr size_t kMostExpectedBytes = 8 << 20;

// A trial flips a comparison that a device flips about every second time, and a
// launch may have thousands of them. A long launch gets fewer trials, down to
// the least.
constexpr int kLeastRoundingTrials = 8;
constexpr int kMostRoundingTrials = 32;
constexpr int64_t kRoundingInstructions = 20'000'000;
// No simulation that gave an expected output took longer.
constexpr int64_t kLongestRoundingTrial = 40'000'000;
// Random errors partly cancel where a device's may add up, so a float may be
// this many times as far off as a trial was.
constexpr double kSpreadAllowed = 4;

// The first trials, before the random ones.
constexpr std::array kFirstRoundings = {Rounding::kUp, Rounding::kDown,
                                        Rounding::kFlushed};

// Whether the trial's output departs from the expected at least as the device's
// does.
bool Explains(const WrittenList& trial, const WrittenList& usual,
              const worker::DifferingLane& lane) {
  std::string bytes = lane.expected();
  for (size_t i = 0; i < bytes.size(); ++i) {
    const int64_t offset = lane.offset() + static_cast<int64_t>(i);
    const std::optional<char> written =
        WrittenAt(trial, lane.argument(), offset);
    // Rounding decides whether it is written at all.
    if (written.has_value() !=
        WrittenAt(usual, lane.argument(), offset).has_value())
      return true;
    bytes[i] = written.value_or(bytes[i]);
  }
  if (bytes == lane.expected()) return false;
  if (!IsFloat(lane.type())) return true;
  const double expected = ReadLane(lane.type(), lane.expected().data());
  const double rounded = ReadLane(lane.type(), bytes.data());
  if (!std::isfinite(expected) || !std::isfinite(rounded))
    return !std::isnan(expected) || !std::isnan(rounded);
  return std::abs(ReadLane(lane.type(), lane.actual().data()) - expected) <=
         kSpreadAllowed * std::abs(rounded - expected);
}

}  // namespace

std::optional<worker::ExpectedOutput> ExpectedOf(const KernelFacts& facts,
                                                 const Assessment& assessment) {
  const Trace& trace = assessment.trace;
  const bool is_sample = !assessment.units.empty();
  if (!assessment.valid() || trace.writers.empty() || !trace.race.empty() ||
      !trace.unset_read.empty() || !trace.divergent_barrier.empty() ||
      !trace.unwaited_copy.empty() || facts.has_own_state ||
      (is_sample ? facts.has_atomics || trace.output.empty()
                 : trace.items != Volume(ShapeOf(assessment.plan).global)))
    return std::nullopt;
  worker::ExpectedOutput expected;
  expected.mutable_written()->Add(trace.output.begin(), trace.output.end());
  for (const Point& unit : assessment.units)
    expected.mutable_units()->Add(unit.begin(), unit.end());
  const v1::LaunchPlan& plan = assessment.plan;
  // Devices round in their own ways as they convert pixels.
  const bool converts_pixels =
      std::any_of(plan.arguments().begin(), plan.arguments().end(),
                  std::mem_fn(&v1::ArgumentPlan::has_image_format));
  expected.set_is_one_of_many(plan.runtime_picks_group() || converts_pixels ||
                              SubGroupsMayDiffer(facts, ShapeOf(plan)) ||
                              facts.order_matters || trace.idle_unset_read ||
                              !trace.division_by_zero.empty());
  if (expected.ByteSizeLong() > kMostExpectedBytes) return std::nullopt;
  return expected;
}

worker::SecondOpinion JudgeDifferences(const KernelFacts& facts,
                                       const worker::Planned& planned,
                                       const worker::Differences& differences,
                                       Simulator& simulator) {
  const worker::ExpectedOutput& expected = planned.expected();
  const WrittenList usual(expected.written().begin(), expected.written().end());
  Trial trial{.plan = planned.plan(),
              .budget = kLongestRoundingTrial,
              .unit_budget = kLongestRoundingTrial,
              .max_buffer_bytes = INT64_MAX};
  for (int i = 0; i + 2 < expected.units_size(); i += 3)
    trial.units.push_back(
        {expected.units(i), expected.units(i + 1), expected.units(i + 2)});
  std::vector<const worker::DifferingLane*> unexplained;
  for (const worker::DifferingLane& lane : differences.lanes())
    unexplained.push_back(&lane);
  worker::SecondOpinion opinion;
  bool is_sure = true;
  int64_t instructions = 0;
  for (int i = 0;
       i < kMostRoundingTrials &&
       (i < kLeastRoundingTrials || instructions < kRoundingInstructions);
       ++i) {
    trial.rounding_seed = static_cast<uint64_t>(i);
    trial.rounding = trial.rounding_seed < kFirstRoundings.size()
                         ? kFirstRoundings[trial.rounding_seed]
                         : Rounding::kRandom;
    const Trace trace = simulator.Run(trial);
    instructions += trace.instructions;
    // If rounding can make the launch invalid or endless, anything may come of
    // it.
    if (trace.fault || trace.image_overrun || trace.over_budget ||
        !trace.unsupported.empty())
      return opinion;
    is_sure = is_sure && !trace.met_undefined && trace.race.empty() &&
              trace.division_by_zero.empty();
    std::erase_if(unexplained, [&](const worker::DifferingLane* lane) {
      return Explains(trace.output, usual, *lane);
    });
    if (unexplained.empty() || !trace.could_round) break;
  }
  if (unexplained.empty() && differences.count() == differences.lanes_size()) {
    opinion.set_match(v1::WITHIN_TOLERANCE);
  } else if (is_sure) {
    Isolation isolation(facts, planned.plan());
    const auto first = std::ranges::find_if(
        unexplained, [&](const worker::DifferingLane* lane) {
          return trial.units.empty() ||
                 isolation.Holds(lane->argument(), lane->offset());
        });
    if (first == unexplained.end()) return opinion;
    opinion.set_match(v1::DIFFERENT);
    *opinion.mutable_first() = **first;
    opinion.set_count(std::ssize(unexplained));
  }
  return opinion;
}

}  // namespace clharvest
