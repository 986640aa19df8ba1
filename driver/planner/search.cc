#include "driver/planner/search.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "base/digest.h"
#include "driver/planner/arguments/data_ranges.h"
#include "driver/planner/choices.h"
#include "model/launch/scalar_type.h"

namespace clharvest {
namespace {

// One climb tries at most this many launches, which takes some seconds.
constexpr int64_t kMaxCandidates = 600;
// A candidate replaces a valid launch only if its merit is higher by this
// factor. Less is within the noise of a sample, and the earlier choice is the
// likelier.
constexpr double kWorthwhile = 1.15;
// Once some launch works, a candidate is given up if a work-item needs more
// than both this many instructions and this many times those of that launch.
constexpr int64_t kAffordable = 8000;
constexpr int64_t kLongestDetour = 4;

// What may be simulated in order to find a steering value that can differ.
constexpr int64_t kVaryingInstructions = 1'000'000;

// The most launches that are tried only in order to run more of the kernel.
constexpr int64_t kMostExplorations = 24;

// The kinds of launch, from worst to best. Merit ranks those of one kind.
enum class Tier {
  kUnsupported,
  // Doing nothing avoids every fault, and mends none.
  kIdleToAvoidAFault,
  kFaulty,
  kTooLong,
  kIdle,
  kWorking,
};

// Whether the slot picks a branch that has not run, and no address or loop.
bool KeepsFromABlock(const PlanTarget& problem, const Trace& trace,
                     size_t slot) {
  const KernelFacts& facts = problem.facts;
  const Use& use = facts.uses[slot];
  if (!problem.IsFree(slot) || use.address || use.loop_bound || use.loop_step ||
      use.bounds_ids != 0)
    return false;
  for (size_t i = 0; i < facts.blocks.size(); ++i) {
    if (trace.block_runs[i] == 0 && facts.blocks[i].deciders.contains(slot))
      return true;
  }
  return false;
}

class Climb {
 public:
  Climb(const PlanTarget& problem, int64_t last_instruction, Assessor& assessor)
      : problem_(problem),
        facts_(problem.facts),
        assessor_(assessor),
        last_candidate_(assessor.candidates() + kMaxCandidates),
        last_instruction_(last_instruction) {}

  std::optional<Candidate> Run(const Recipe& start) {
    const std::optional<v1::LaunchPlan> draft = Draft(problem_, start);
    if (!draft) return std::nullopt;
    seen_.insert(Sha256(draft->SerializeAsString()));
    assessor_.LimitGlances(INT64_MAX);
    Adopt(start, assessor_.Assess(problem_, *draft, Effort::kGlance));
    roles_ = RolesOf(problem_, ShapeOf(*draft));
    began_invalid_ = !best_.assessment.valid();
    for (int64_t before = -1; before != improvements_ && !Done();) {
      before = improvements_;
      Sweep();
    }
    assessor_.LimitGlances(INT64_MAX);
    return std::move(best_);
  }

  // Of the recipes that went wrong, the one that got furthest.
  const std::optional<Recipe>& boldest() const { return boldest_; }

 private:
  void Adopt(const Recipe& recipe, Assessment assessment) {
    best_ = {recipe, std::move(assessment)};
    ++improvements_;
    // Beside a launch that works, one with far longer loops is not worth the
    // wait.
    const Trace& trace = best_.assessment.trace;
    if (!best_.assessment.valid() || best_.assessment.idle()) return;
    const int64_t units = std::ssize(trace.writers);
    assessor_.LimitGlances(std::max(kLongestDetour * trace.longest_unit,
                                    kAffordable * trace.items / units));
  }

  bool Done() const {
    return best_.assessment.flawless() ||
           !best_.assessment.trace.unsupported.empty() ||
           assessor_.candidates() >= last_candidate_ ||
           assessor_.instructions() >= last_instruction_;
  }

  Tier TierOf(const Assessment& assessment) const {
    if (!assessment.trace.unsupported.empty()) return Tier::kUnsupported;
    if (assessment.idle())
      return began_invalid_ ? Tier::kIdleToAvoidAFault : Tier::kIdle;
    if (assessment.valid()) return Tier::kWorking;
    return assessment.trace.fault ? Tier::kFaulty : Tier::kTooLong;
  }

  void Try(const Recipe& recipe) {
    if (Done()) return;
    const std::optional<v1::LaunchPlan> draft = Draft(problem_, recipe);
    if (!draft || !seen_.insert(Sha256(draft->SerializeAsString())).second) {
      return;
    }
    const Assessment& best = best_.assessment;
    const double to_beat = best.valid() ? best.merit * kWorthwhile : best.merit;
    const bool working = best.valid() && !best.idle();
    Assessment assessment = assessor_.Assess(problem_, *draft, Effort::kGlance,
                                             working ? to_beat : 0);
    if (std::pair(TierOf(assessment), assessment.merit) >
        std::pair(TierOf(best), to_beat)) {
      Adopt(recipe, std::move(assessment));
    } else if (assessment.trace.fault && assessment.merit > boldest_merit_) {
      boldest_ = recipe;
      boldest_merit_ = assessment.merit;
    }
  }

  // Whether changing the slot could mend what is wrong with the best so far.
  bool Matters(size_t slot) const {
    const Use& use = facts_.uses[slot];
    if (!use.read || !problem_.IsFree(slot)) return false;
    const Trace& trace = best_.assessment.trace;
    if (trace.fault && trace.fault->site) {
      return facts_.sites[*trace.fault->site].suspects.contains(slot);
    }
    if (trace.over_budget) return use.loop_bound || use.loop_step;
    if (best_.assessment.poor_output()) return true;
    // Floats that only pick between results make no work-item idle.
    return use.address ||
           (use.branch && (!IsFloat(problem_.NumberType(slot)) ||
                           best_.assessment.active_fraction < kEnoughActive));
  }

  // Gives all of `slots` each alternative of the first.
  void TryTogether(const std::vector<size_t>& slots) {
    if (slots.empty()) return;
    Recipe recipe = best_.recipe;
    for (const Choice& choice : Alternatives(problem_, slots[0])) {
      for (const size_t slot : slots) recipe.choices[slot] = choice;
      Try(recipe);
    }
  }

  std::vector<size_t> SlotsThatMatter(bool floats, bool in_memory) const {
    std::vector<size_t> slots;
    for (size_t i = 0; i < facts_.slots.size(); ++i) {
      if (IsFloat(problem_.NumberType(i)) == floats &&
          facts_.slots[i].in_memory == in_memory && Matters(i)) {
        slots.push_back(i);
      }
    }
    return slots;
  }

  // Two values may each be at fault, so that neither change helps alone.
  void TryAlike(const std::vector<size_t>& slots) {
    std::map<v1::FieldRole::Role, std::vector<size_t>> by_role;
    for (const size_t slot : slots) by_role[roles_[slot]].push_back(slot);
    for (const auto& [role, alike] : by_role) {
      if (alike.size() > 1) TryTogether(alike);
    }
  }

  void TryShapes() {
    if (problem_.ShapeIsGiven() || problem_.Dimensions() == 1) return;
    std::vector<ShapeRule> rules = OtherShapeRules(problem_.Dimensions());
    rules.insert(rules.begin(), ShapeRule{});
    Recipe recipe = best_.recipe;
    for (const ShapeRule& rule : rules) {
      recipe.shape = rule;
      Try(recipe);
    }
  }

  // An early exit is the likeliest cause of poor output.
  void TryOtherSides() {
    for (size_t slot = 0; slot < facts_.slots.size(); ++slot) {
      for (const Choice& choice : AroundThresholds(problem_, slot)) {
        if (!best_.assessment.poor_output() ||
            !KeepsFromABlock(problem_, best_.assessment.trace, slot))
          break;
        Recipe recipe = best_.recipe;
        recipe.choices[slot] = choice;
        Try(recipe);
      }
    }
  }

  void Sweep() {
    TryOtherSides();
    if (best_.assessment.trace.fault) {
      Recipe recipe = best_.recipe;
      recipe.vary_given = false;
      Try(recipe);
    }
    if (best_.assessment.poor_output()) {
      for (const bool in_memory : {false, true}) {
        TryTogether(SlotsThatMatter(true, in_memory));
      }
    }
    TryShapes();
    for (const bool floats : {false, true}) {
      for (const bool in_memory : {false, true}) {
        if (!best_.assessment.valid())
          TryAlike(SlotsThatMatter(floats, in_memory));
        for (const size_t slot : SlotsThatMatter(floats, in_memory)) {
          if (Matters(slot)) TryTogether({slot});
        }
        const std::vector<size_t> slots = SlotsThatMatter(floats, in_memory);
        TryAlike(slots);
        if (slots.size() > 1) TryTogether(slots);
      }
    }
  }

  const PlanTarget& problem_;
  const KernelFacts& facts_;
  Assessor& assessor_;
  const int64_t last_candidate_;
  const int64_t last_instruction_;
  std::set<std::string> seen_;
  std::vector<v1::FieldRole::Role> roles_;
  Candidate best_;
  std::optional<Recipe> boldest_;
  double boldest_merit_ = 0;
  bool began_invalid_ = false;
  int64_t improvements_ = 0;
};

// A sound launch may still skip much of the kernel, since its data is all on
// one side of a comparison. This keeps any data or flag that runs more blocks,
// and is no worse otherwise.
void Explore(const PlanTarget& problem, int64_t last_instruction,
             Assessor& assessor, Candidate& best) {
  if (!best.assessment.valid() || best.assessment.idle()) return;
  const int64_t last_candidate = assessor.candidates() + kMostExplorations;
  for (size_t slot = 0; slot < best.recipe.choices.size(); ++slot) {
    for (const Choice& choice : AroundThresholds(problem, slot)) {
      if (assessor.candidates() >= last_candidate ||
          assessor.instructions() >= last_instruction)
        return;
      if (!KeepsFromABlock(problem, best.assessment.trace, slot)) break;
      Recipe recipe = best.recipe;
      recipe.choices[slot] = choice;
      const double least_merit = best.assessment.merit / kWorthwhile;
      Assessment tried =
          assessor.Assess(problem, Draft(problem, recipe).value(),
                          Effort::kGlance, least_merit);
      if (tried.valid() && tried.merit >= least_merit &&
          tried.coverage() > best.assessment.coverage() &&
          (tried.flawless() || !best.assessment.flawless()))
        best = {std::move(recipe), std::move(tried)};
    }
  }
}

// A kernel may depend only on integers that steer it, such as an index into a
// table. Those are the same in both sets of inputs, so it would seem to ignore
// its input. This lets one of them differ, if that changes what is written and
// not merely where, as a bound on the work-items would.
void VarySteeringValue(const PlanTarget& problem, Assessor& assessor,
                       Candidate& best) {
  const KernelFacts& facts = problem.facts;
  const Assessment& same = best.assessment;
  if (!same.valid() || same.idle() ||
      (!same.insensitive && ReadsAnyInput(facts, same.plan)))
    return;
  const int64_t last_instruction =
      assessor.instructions() + kVaryingInstructions;
  for (size_t i = 0; i < facts.slots.size(); ++i) {
    const Slot& slot = facts.slots[i];
    if (slot.in_memory || IsFloat(slot.field.scalar_type()) ||
        !facts.uses[i].steers())
      continue;
    for (const double step : {1, -1}) {
      if (assessor.instructions() > last_instruction) return;
      Recipe recipe = best.recipe;
      recipe.choices[i].other_step = step;
      Assessment varied = assessor.Assess(
          problem, Draft(problem, recipe).value(), Effort::kGlance);
      if (varied.valid() && varied.values_differ &&
          varied.merit * kWorthwhile >= same.merit) {
        best = {std::move(recipe), std::move(varied)};
        return;
      }
    }
  }
}

// A kernel that raises a flag if any of its data is amiss raises it for all
// random data. So this gives the other inputs one number throughout a buffer
// that it only reads and branches on.
void LevelOtherContent(const PlanTarget& problem, Assessor& assessor,
                       Candidate& best) {
  const KernelFacts& facts = problem.facts;
  const int64_t last_instruction =
      assessor.instructions() + kVaryingInstructions;
  for (size_t i = 0; i < facts.slots.size(); ++i) {
    const auto writes_it = [&](const Site& site) {
      return site.writes &&
             std::ranges::count(site.arguments, facts.slots[i].argument) > 0;
    };
    if (!facts.slots[i].in_memory || !facts.uses[i].branch ||
        !problem.IsFree(i) || std::ranges::any_of(facts.sites, writes_it))
      continue;
    for (const double content : {0, 1}) {
      if (!best.assessment.valid() || best.assessment.idle() ||
          !best.assessment.insensitive ||
          assessor.instructions() > last_instruction)
        return;
      Recipe recipe = best.recipe;
      recipe.choices[i].other_content = content;
      Assessment level = assessor.Assess(
          problem, Draft(problem, recipe).value(), Effort::kGlance);
      if (level.valid() && level.merit > best.assessment.merit * kWorthwhile)
        best = {std::move(recipe), std::move(level)};
    }
  }
}

}  // namespace

std::optional<Candidate> Search(const PlanTarget& problem, const Recipe& start,
                                int64_t last_instruction, Assessor& assessor) {
  Climb climb(problem, last_instruction, assessor);
  std::optional<Candidate> best = climb.Run(start);
  if (best && best->assessment.idle() && climb.boldest() &&
      assessor.instructions() < last_instruction) {
    // The way from idling to working may lead through a fault.
    std::optional<Candidate> mended =
        Climb(problem, last_instruction, assessor).Run(*climb.boldest());
    if (mended && mended->assessment.valid() && !mended->assessment.idle())
      best = std::move(mended);
  }
  if (!best) return best;
  Explore(problem, last_instruction, assessor, *best);
  VarySteeringValue(problem, assessor, *best);
  LevelOtherContent(problem, assessor, *best);
  return best;
}

}  // namespace clharvest
