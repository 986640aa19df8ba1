#include "driver/planner/planner.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "driver/planner/choices.h"
#include "driver/planner/plan_check.h"
#include "driver/planner/warnings.h"
#include "model/launch/launch_plan.h"
#include "model/launch/launch_size.h"
#include "model/launch/launch_spec.h"
#include "model/launch/plan_digest.h"

namespace clharvest {
namespace {

// The search runs at about this many work-items, and at least this many groups.
// Larger sizes scale its answer.
constexpr int64_t kModelItems = 1024;
constexpr int64_t kLeastModelGroups = 4;
// The search starts again at most this often after the check of its winner has
// found a flaw that its samples missed.
constexpr int kMaxRepairs = 3;
// The search at the small size tries no more launches after this many simulated
// instructions, and one at a larger size after half as many. Repairs count, and
// the checks of winners do not.
constexpr int64_t kSearchInstructions = 10'000'000;
// No further usual size is searched after this many.
constexpr int64_t kUsualSizeInstructions = 10'000'000;
// No launch has this merit, so a glance that must beat it only measures the
// cost.
constexpr double kUnbeatableMerit = 2;

// A scaled launch is searched anew if it keeps less than this share of the
// small one's active fraction. One below kSparseActivity, such as a
// reduction's, falls with the size by nature.
constexpr double kActivityToKeep = 0.5;
constexpr double kSparseActivity = 0.1;
// With less than this share, a launch fits only by leaving work-items idle.
constexpr double kActivityOfIdling = 0.25;

// Work-items in all and per group, of the sizes that most kernels are written
// for.
constexpr std::array<std::pair<int64_t, int64_t>, 4> kUsualSizes = {
    {{kDefaultGlobalSize, 128}, {64, 64}, {32, 32}, {16, 16}}};

v1::DynamicParams SizeOf(int64_t global, int64_t local) {
  v1::DynamicParams size;
  size.set_global_size(global);
  size.set_local_size(local);
  return size;
}

// Given values and lengths suit the size that they came with, and no other.
bool Scales(const PlanTarget& problem) {
  const v1::LaunchSpec& launch = problem.request.launch();
  return !problem.ShapeIsGiven() &&
         std::none_of(launch.arguments().begin(), launch.arguments().end(),
                      [](const auto& given) { return given.has_position(); });
}

v1::DynamicParams ModelSize(const PlanTarget& problem, const Shape& shape) {
  const int64_t group = Volume(shape.local);
  const int64_t items =
      group * std::max<int64_t>(kModelItems / group, kLeastModelGroups);
  return Scales(problem) && items < problem.size.global_size()
             ? SizeOf(items, problem.size.local_size())
             : problem.size;
}

// All of a small launch, and a careful sample of any other.
Assessment Check(const PlanTarget& problem, const v1::LaunchPlan& draft,
                 const Assessment& glance, Assessor& assessor) {
  const Trace& trace = glance.trace;
  const int64_t items = Volume(ShapeOf(draft).global);
  if (items <= kWholeItems && trace.items > 0 &&
      trace.instructions / trace.items * items <= kWholeInstructions) {
    Assessment whole = assessor.Assess(problem, draft, Effort::kWhole);
    if (whole.trace.fault || whole.trace.items == items) return whole;
  }
  return assessor.Assess(problem, draft, Effort::kThorough);
}

// Searches from `start` and checks the winner. A flaw that the samples missed
// joins them, and the search goes on.
std::optional<Candidate> Solve(const PlanTarget& problem, Recipe start,
                               int64_t instructions, Assessor& assessor) {
  for (int repairs = 0;; ++repairs) {
    const int64_t before = assessor.instructions();
    std::optional<Candidate> best =
        Search(problem, start, before + instructions, assessor);
    instructions -= assessor.instructions() - before;
    const auto draft = best ? Draft(problem, best->recipe) : std::nullopt;
    if (!best || !draft) return std::nullopt;
    const Assessment glance = std::move(best->assessment);
    best->assessment = glance.trace.fault || !glance.trace.unsupported.empty()
                           ? glance
                           : Check(problem, *draft, glance, assessor);
    const Trace& trace = best->assessment.trace;
    const bool surprise = (trace.fault && !glance.trace.fault) ||
                          (!trace.race.empty() && glance.trace.race.empty());
    if (!surprise || repairs == kMaxRepairs || instructions <= 0 ||
        !assessor.Pin(trace))
      return best;
    start = best->recipe;
  }
}

// For a launch that no search has glanced at.
Assessment CheckAsGiven(const PlanTarget& problem, const v1::LaunchPlan& plan,
                        Simulator& simulator) {
  Assessor assessor(simulator);
  const Assessment glance =
      assessor.Assess(problem, plan, Effort::kGlance, kUnbeatableMerit);
  return glance.trace.fault ? glance : Check(problem, plan, glance, assessor);
}

worker::Planned ReportChoice(const PlanTarget& problem, const Recipe& recipe,
                             const Assessment& launch, int64_t candidates,
                             const Assessment* smaller = nullptr) {
  worker::Planned planned = Report(problem, launch, candidates);
  for (std::string& warning : WarningsOf(problem, recipe, launch, smaller))
    planned.mutable_plan()->mutable_check()->add_warnings(std::move(warning));
  return planned;
}

v1::LaunchPlan CldrivePlan(const worker::PlanRequest& request) {
  v1::LaunchPlan plan =
      PlanLikeCldrive(request.signature(), request.size(), request.seed());
  const v1::LaunchSpec& launch = request.launch();
  if (!launch.local_shape().empty() && request.size().global_shape().empty()) {
    const ShapeDemand demand{request.size().global_size(), 0,
                             launch.local_shape_size(),
                             ExtentsOf(launch.local_shape())};
    if (const auto shape = ApplyRule({}, demand)) SetShape(*shape, plan);
  }
  if (launch.local_shape_size() == plan.global_shape_size()) {
    *plan.mutable_local_shape() = launch.local_shape();
  }
  ImposeSpec(launch, plan);
  return plan;
}

// Returns the plan of an input rule that leaves nothing to search for.
std::optional<v1::LaunchPlan> FixedPlan(const worker::PlanRequest& request) {
  if (request.inputs() == v1::INPUTS_CLDRIVE) return CldrivePlan(request);
  if (request.inputs() == v1::INPUTS_CAPTURED)
    return PlanAsGiven(request.launch(), request.signature());
  return std::nullopt;
}

// Why the first guess has no shape.
std::string Indivisible(const KernelFacts& facts,
                        const worker::PlanRequest& request) {
  const auto& group = request.launch().local_shape().empty()
                          ? facts.signature.required_group_shape()
                          : request.launch().local_shape();
  return fmt::format("the group size {} does not divide the global size {}",
                     group.empty() ? std::to_string(request.size().local_size())
                                   : ShapeName(group),
                     request.size().global_size());
}

}  // namespace

worker::Planned Planner::Plan(const worker::PlanRequest& request) {
  const PlanTarget problem{facts_, request, request.size()};
  const std::optional<v1::LaunchPlan> fixed = FixedPlan(request);
  const std::optional<v1::LaunchPlan> draft =
      fixed ? fixed : Draft(problem, FirstGuess(problem));
  if (!draft || !CanSimulate(*draft, request)) {
    return PlanUnchecked(facts_, request, "the launch fits no device");
  }
  if (fixed)
    return Report(problem, CheckAsGiven(problem, *draft, simulator_), 1);
  const PlanTarget small{facts_, request, ModelSize(problem, ShapeOf(*draft))};
  const Model& model = ModelAt(small);
  if (!model.candidate) return PlanUnchecked(facts_, request, "no shape fits");
  const bool scales = small.size.global_size() != request.size().global_size();
  worker::Planned planned =
      scales ? Scale(problem, model)
             : ReportChoice(problem, model.candidate->recipe,
                            model.candidate->assessment, model.candidates);
  if (!scales) planned.set_misfit(Misfit(problem, model.candidate->assessment));
  if (model.shrunk && !planned.too_large()) {
    planned.mutable_plan()->mutable_check()->add_notes(
        "the first guess was over the limit launch-bytes, so a smaller launch "
        "was chosen");
  }
  return planned;
}

worker::Planned Planner::CheckStored(const worker::PlanRequest& request,
                                     const worker::Planned& stored) {
  if (!CanSimulate(stored.plan(), request)) return stored;
  const PlanTarget problem{facts_, request, request.size()};
  v1::LaunchPlan plan = stored.plan();
  plan.clear_check();
  const Assessment assessment = CheckAsGiven(problem, plan, simulator_);
  const std::string digest = PlanDigest(plan);
  // The assessment grows an image that is too small.
  if (!assessment.trace.fault && PlanDigest(assessment.plan) == digest) {
    // Nothing had searched, so an unchecked plan is a first guess.
    worker::Planned checked =
        request.inputs() == v1::INPUTS_AUTO
            ? ReportChoice(problem, FirstGuess(problem), assessment, 1)
            : Report(problem, assessment, 1);
    checked.set_planner_version(stored.planner_version());
    return checked;
  }
  worker::Planned planned = Plan(request);
  if (PlanDigest(planned.plan()) != digest) {
    planned.mutable_plan()->mutable_check()->add_notes(
        "this plan replaces an unchecked one, which proved invalid: " +
        (assessment.trace.fault ? assessment.trace.fault->description
                                : "an image is too small"));
  }
  return planned;
}

worker::Planned Planner::CheckStep(const worker::PlanRequest& request,
                                   v1::LaunchPlan step) {
  step.clear_check();
  if (const std::string why = WhyNotSimulated(facts_, step, request);
      !why.empty())
    return LeftUnchecked(step, why);
  const PlanTarget problem{facts_, request, request.size()};
  worker::Planned planned =
      Report(problem, CheckAsGiven(problem, step, simulator_), 1);
  if (!request.unknown().empty()) planned.clear_expected();
  return planned;
}

const Planner::Model& Planner::ModelAt(const PlanTarget& problem) {
  const auto [entry, is_new] = models_.try_emplace(SizeName(problem.size));
  if (is_new) {
    Assessor assessor(simulator_);
    entry->second.candidate =
        Solve(problem, FirstGuess(problem), kSearchInstructions, assessor);
    entry->second.instructions = assessor.instructions();
    entry->second.candidates = assessor.candidates();
    const auto first = Draft(problem, FirstGuess(problem));
    entry->second.shrunk =
        first && assessor.met_too_large() &&
        IsTooLarge(assessor.Assess(problem, *first, Effort::kGlance));
  }
  return entry->second;
}

worker::Planned Planner::Scale(const PlanTarget& problem, const Model& model) {
  const Assessment& small = model.candidate.value().assessment;
  Recipe recipe = model.candidate.value().recipe;
  if (!Draft(problem, recipe)) recipe.shape = {};
  if (small.too_long()) {
    // A larger launch would only use up the budgets again.
    Assessment unseen{.plan = Draft(problem, recipe).value(),
                      .trace = EmptyTrace(facts_)};
    unseen.trace.over_budget = true;
    unseen.trace.extents = small.trace.extents;
    SetLengths(facts_, unseen.trace, unseen.plan);
    return Report(problem, unseen, model.candidates);
  }
  Assessor assessor(simulator_);
  Assessment large =
      Check(problem, Draft(problem, recipe).value(), small, assessor);
  const bool holds =
      large.valid() &&
      (large.trace.race.empty() || !small.trace.race.empty()) &&
      (large.active_fraction >= small.active_fraction * kActivityToKeep ||
       small.active_fraction < kSparseActivity);
  std::string misfit;
  if (small.valid() && IsTooLarge(large)) {
    // Other arguments might fit, but would not be the work of the smaller
    // sizes.
    misfit = large.trace.fault->description;
  } else if (small.valid() && !holds && large.trace.unsupported.empty()) {
    assessor.Pin(large.trace);
    const Candidate found =
        Solve(problem, recipe, kSearchInstructions / 2, assessor).value();
    // A launch that fits only by idling is not the one that was asked for.
    const bool idles = found.assessment.idle() != small.idle() ||
                       found.assessment.active_fraction <
                           small.active_fraction * kActivityOfIdling;
    if (found.assessment.valid() && (!idles || large.valid())) {
      large = found.assessment;
      recipe = found.recipe;
    } else if (large.trace.fault && large.trace.fault->kind != Fault::kStray) {
      misfit = fmt::format(
          "the launch that works for {} work-items does not scale to {}: {}",
          Volume(ShapeOf(small.plan).global), problem.size.global_size(),
          large.trace.fault->description);
    }
  }
  if (!small.valid()) misfit = Misfit(problem, large);
  for (const auto flaw : {&Trace::race, &Trace::unset_read}) {
    if ((large.trace.*flaw).empty() && holds)
      large.trace.*flaw = small.trace.*flaw;
  }
  worker::Planned planned = ReportChoice(
      problem, recipe, large, model.candidates + assessor.candidates(), &small);
  planned.set_misfit(misfit);
  return planned;
}

// An overrun of a fixed array is the size's fault if a usual size avoids it.
std::string Planner::Misfit(const PlanTarget& problem,
                            const Assessment& invalid) {
  const std::optional<Fault>& fault = invalid.trace.fault;
  if (!fault || (fault->kind == Fault::kStray && !fault->in_array) ||
      !Scales(problem))
    return "";
  if (fault->kind == Fault::kTooLarge && fault->site) return "";
  int64_t instructions = 0;
  for (const auto& [items, group] : kUsualSizes) {
    if (instructions > kUsualSizeInstructions) break;
    const v1::DynamicParams size = SizeOf(items, group);
    const Model& model = ModelAt({facts_, problem.request, size});
    instructions += model.instructions;
    // Below the default size, an overrun may only turn into a read of unset
    // memory.
    if (model.candidate && model.candidate->assessment.valid() &&
        (items == kDefaultGlobalSize ||
         model.candidate->assessment.trace.unset_read.empty())) {
      return fmt::format("the kernel works at {}, but at {} {}", SizeName(size),
                         SizeName(problem.size), fault->description);
    }
  }
  return "";
}

worker::Planned LeftUnchecked(v1::LaunchPlan plan, const std::string& reason) {
  plan.clear_check();
  plan.mutable_check()->add_notes("not checked: " + reason);
  worker::Planned planned;
  planned.set_planner_version(kPlannerVersion);
  *planned.mutable_plan() = std::move(plan);
  return planned;
}

worker::Planned PlanUnchecked(const KernelFacts& facts,
                              const worker::PlanRequest& request,
                              const std::string& reason) {
  const PlanTarget problem{facts, request, request.size()};
  if (const std::optional<v1::LaunchPlan> fixed = FixedPlan(request))
    return LeftUnchecked(*fixed, reason);
  if (std::optional<v1::LaunchPlan> draft =
          Draft(problem, FirstGuess(problem))) {
    SetLengths(facts, {}, *draft);
    if (facts.analysed) NameRoles(problem, *draft);
    return LeftUnchecked(*draft, reason);
  }
  worker::Planned planned;
  planned.set_planner_version(kPlannerVersion);
  planned.set_misfit(Indivisible(facts, request));
  return planned;
}

}  // namespace clharvest
