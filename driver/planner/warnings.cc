#include "driver/planner/warnings.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "model/launch/launch_plan.h"
#include "model/launch/scalar_type.h"

namespace clharvest {
namespace {

// Real launches of library kernels, which hold paths for other types and
// borders, often run only two thirds of the blocks.
constexpr double kLowCoverage = 0.5;
// Of the work-items, the share that must access some memory.
constexpr double kFewBusy = 0.25;
// Even a kernel on bits gives a work-item a byte.
constexpr double kLeastBytesPerItem = 0.5;
// A loop with this share of the instructions or of the accesses decides the
// kernel's time.
constexpr double kDominantShare = 0.6;

double ItemsOf(const Assessment& launch) {
  return static_cast<double>(Volume(ShapeOf(launch.plan).global));
}

double BytesOf(const Assessment& launch) {
  return static_cast<double>(TransferredBytes(launch.plan)) / 2;
}

// Returns the share of some kind of work that was done in loops which the slot
// ends.
double ShareOfLoops(const KernelFacts& facts, const Trace& trace, size_t slot,
                    int64_t Block::*work) {
  double all = 1;
  double inside = 0;
  for (size_t i = 0; i < facts.blocks.size(); ++i) {
    const auto ran =
        static_cast<double>(trace.block_runs[i] * facts.blocks[i].*work);
    all += ran;
    if (facts.blocks[i].loop_ends.contains(slot)) inside += ran;
  }
  return inside / all;
}

std::string NameOfSlot(const KernelFacts& facts, size_t slot) {
  const Slot& which = facts.slots[slot];
  const std::string& name = facts.signature.arguments(which.argument).name();
  return fmt::format("'{}{}{}'", name, which.field.name().empty() ? "" : ".",
                     which.field.name());
}

// Real programs' counts of these kinds span orders of magnitude.
bool IsAnyonesGuess(const Use& use, const Choice& choice) {
  switch (choice.kind == Choice::kFitted ? use.meaning : Meaning::kUnknown) {
    case Meaning::kUnknown:
    case Meaning::kRowLength:
      return choice.first.base == Amount::kOne && use.bounds_ids == 0;
    case Meaning::kTileSide:
    case Meaning::kTermsOfAll:
    case Meaning::kShareOfGroup:
      return true;
    default:
      return false;
  }
}

// The names of the slots that are fixed numbers, where a real program's depend
// on its problem.
struct FixedNumbers {
  std::vector<std::string> bounds;
  std::vector<std::string> loop_ends;
};

FixedNumbers FixedNumbersOf(const PlanTarget& problem, const Recipe& recipe,
                            const Assessment& launch) {
  const KernelFacts& facts = problem.facts;
  FixedNumbers fixed;
  for (size_t i = 0; i < facts.slots.size(); ++i) {
    const Choice& choice = recipe.choices[i];
    const Use& use = facts.uses[i];
    if (!problem.IsFree(i) || IsFloat(problem.NumberType(i))) continue;
    if (use.bounds_ids != 0 && choice.kind == Choice::kValue &&
        choice.first.base == Amount::kOne && !facts.uses_group())
      fixed.bounds.push_back(NameOfSlot(facts, i));
    if (use.loop_bound && IsAnyonesGuess(use, choice) &&
        std::max(ShareOfLoops(facts, launch.trace, i, &Block::instructions),
                 ShareOfLoops(facts, launch.trace, i, &Block::accesses)) >=
            kDominantShare)
      fixed.loop_ends.push_back(NameOfSlot(facts, i));
  }
  return fixed;
}

bool ChoseAnything(const PlanTarget& problem) {
  for (size_t i = 0; i < problem.facts.slots.size(); ++i) {
    if (problem.facts.uses[i].read && problem.IsFree(i)) return true;
  }
  return false;
}

}  // namespace

std::vector<std::string> WarningsOf(const PlanTarget& problem,
                                    const Recipe& chosen,
                                    const Assessment& launch,
                                    const Assessment* smaller) {
  std::vector<std::string> warnings;
  if (launch.trace.fault || launch.trace.items == 0 || !ChoseAnything(problem))
    return warnings;
  if (launch.coverage() < kLowCoverage)
    warnings.push_back(fmt::format("low coverage: {:.0f}% of the blocks ran",
                                   100 * launch.coverage()));
  if (launch.busy_fraction < kFewBusy)
    warnings.push_back(
        fmt::format("most work-items idle: {:.2g}% of them access memory",
                    100 * launch.busy_fraction));
  if (BytesOf(launch) < kLeastBytesPerItem * ItemsOf(launch))
    warnings.push_back(
        fmt::format("tiny footprint: {:.0f} work-items share {:.0f} bytes",
                    ItemsOf(launch), BytesOf(launch)));
  const FixedNumbers fixed = FixedNumbersOf(problem, chosen, launch);
  if (!fixed.bounds.empty()) {
    warnings.push_back("work does not scale: every size gets the same " +
                       Join(fixed.bounds, ", "));
  } else if (smaller != nullptr && BytesOf(launch) <= BytesOf(*smaller)) {
    warnings.push_back(fmt::format(
        "work does not scale: the data is no larger than for {:.0f} work-items",
        ItemsOf(*smaller)));
  }
  if (!fixed.loop_ends.empty())
    warnings.push_back("guessed loop count: most of the work follows " +
                       Join(fixed.loop_ends, ", "));
  return warnings;
}

}  // namespace clharvest
