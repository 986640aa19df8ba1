#include "driver/planner/trials/single_trial.h"

#include <algorithm>

#include "driver/planner/plan_check.h"
#include "driver/planner/planner.h"
#include "model/launch/buffer_content.h"
#include "model/launch/launch_plan.h"

namespace clharvest {
namespace {

// From this budget on, a trial is worth an estimate of its cost, and a sample
// of it holds all the edges.
constexpr int64_t kThoroughInstructions = 1'000'000;
// Beyond its required units, a sample gets no more than this.
constexpr int64_t kMostSampleInstructions = 300'000;
// A unit alone pays for all the memory that it is the first to touch, so it
// overstates the cost of the launch by up to this factor.
constexpr int64_t kColdFactor = 2;
// No work-item is simulated in fewer instructions.
constexpr int64_t kLeastItemInstructions = 12;
// A formula knows nothing of the guards, so its bound is believed only up to
// this many times what the launch accessed, or has work-items for.
constexpr int64_t kCredibleFactor = 4;
// So that messages stay small.
constexpr size_t kMostWrittenBytes = 8 << 20;

// Returns the bytes of an argument that the kernel may access with other data.
// A candidate may load both sides of `x > 0 ? a[i] : b[i]`, whichever the
// reference happened to.
int64_t BytesForAnyData(const KernelFacts& facts, const v1::LaunchPlan& plan,
                        int argument) {
  const Bindings bindings = BindingsOf(facts, plan);
  const v1::ArgumentPlan& buffer = plan.arguments(argument);
  const int64_t credible =
      kCredibleFactor *
      std::max(BufferBytes(buffer), Volume(bindings.shape.global) *
                                        ElementBytes(ContentType(buffer)));
  const auto is_data = [&](size_t slot) { return facts.slots[slot].in_memory; };
  double bytes = 0;
  for (const Site& site : facts.sites) {
    if (std::ranges::count(site.arguments, argument) == 0 ||
        std::ranges::none_of(site.suspects, is_data))
      continue;
    const double end = facts.formulas.Evaluate(site.end, bindings).high;
    if (end <= static_cast<double>(credible)) bytes = std::max(bytes, end);
  }
  return static_cast<int64_t>(bytes);
}

class SingleTrial {
 public:
  SingleTrial(const KernelFacts& facts, const worker::PlanRequest& request,
              const worker::TrialRequest& asked, Simulator& simulator)
      : facts_(facts),
        request_(request),
        asked_(asked),
        simulator_(simulator),
        items_(Volume(ShapeOf(asked.plan()).global)),
        draft_(asked.plan()) {
    draft_.clear_check();
    for (const int argument : asked.open())
      draft_.mutable_arguments(argument)->clear_elements();
  }

  worker::TrialReport Run() {
    Assessment result = Assess();
    if (!result.trace.fault) result.trace.fault = result.trace.image_overrun;
    result.plan = WithLengths(result.trace);
    worker::Planned planned =
        Report({facts_, request_, request_.size()}, result, 0);
    worker::TrialReport report;
    report.mutable_plan()->Swap(planned.mutable_plan());
    if (planned.has_expected() && request_.unknown().empty())
      report.mutable_expected()->Swap(planned.mutable_expected());
    report.set_instructions(instructions_);
    if (asked_.rounding() == worker::TrialRequest::USUAL) return report;
    report.set_met_undefined(result.trace.met_undefined);
    report.set_left_range(result.trace.left_range);
    report.set_could_round(result.trace.could_round);
    if (!result.valid() || !request_.unknown().empty()) return report;
    report.mutable_written()->Add(result.trace.output.begin(),
                                  result.trace.output.end());
    if (report.ByteSizeLong() > 2 * kMostWrittenBytes) report.clear_written();
    return report;
  }

 private:
  Assessment Assess() {
    if (MayFitWhole()) {
      Assessment whole = Simulate({}, asked_.instructions());
      if (whole.trace.fault || !whole.trace.unsupported.empty() ||
          whole.trace.items == items_)
        return whole;
    }
    const bool finds_lengths = std::any_of(
        asked_.open().begin(), asked_.open().end(), [&](int argument) {
          return IsTransferred(draft_.arguments(argument).argument());
        });
    // The edges of a cooperative kernel are whole groups, which cost much.
    const bool is_thorough = finds_lengths || !facts_.cooperative ||
                             asked_.instructions() >= kThoroughInstructions;
    return Simulate(
        ChooseUnits(facts_, draft_,
                    is_thorough ? Effort::kThorough : Effort::kGlance, {}),
        std::min(asked_.instructions(), kMostSampleInstructions));
  }

  bool MayFitWhole() {
    if (items_ > kWholeItems ||
        items_ * kLeastItemInstructions > asked_.instructions())
      return false;
    if (asked_.instructions() < kThoroughInstructions) return true;
    const Trace middle =
        Simulate({.units = {MiddleUnit()}, .required = 1}, 0).trace;
    return middle.items > 0 && middle.instructions / middle.items * items_ <=
                                   kColdFactor * asked_.instructions();
  }

  Point MiddleUnit() const {
    const Shape shape = ShapeOf(draft_);
    Point first = shape.Groups();
    for (size_t d = 0; d < 3; ++d) first[d] = first[d] / 2 * shape.local[d];
    return first;
  }

  // With no units, it is the whole launch.
  Assessment Simulate(const Sampling& sampling, int64_t budget) {
    const int64_t longest =
        std::max(2 * asked_.instructions(), kThoroughInstructions);
    const Trial trial{.plan = draft_,
                      .units = sampling.units,
                      .budget = budget,
                      .required = sampling.required,
                      .unit_budget = longest,
                      .limit = 2 * longest,
                      .max_buffer_bytes = request_.max_launch_bytes(),
                      .rounding = static_cast<Rounding>(asked_.rounding()),
                      .rounding_seed = asked_.rounding_seed(),
                      .reorders = true};
    Assessment result{
        .trace = RunWithFillers(facts_, trial, simulator_, instructions_),
        .units = sampling.units};
    result.units.resize(
        std::min(result.units.size(), result.trace.writers.size()));
    result.active_fraction = ActiveFraction(sampling, result.trace, items_);
    return result;
  }

  v1::LaunchPlan WithLengths(const Trace& trace) const {
    v1::LaunchPlan plan = draft_;
    SetLengths(facts_, trace, plan);
    for (const int argument : asked_.open()) {
      v1::ArgumentPlan& buffer = *plan.mutable_arguments(argument);
      const int64_t bytes = std::max(
          {BufferBytes(buffer), BufferBytes(asked_.plan().arguments(argument)),
           BytesForAnyData(facts_, plan, argument)});
      const int64_t lane = ElementBytes(ContentType(buffer));
      buffer.set_elements((bytes + lane - 1) / lane * lane /
                          ElementBytes(buffer.argument()));
    }
    return plan;
  }

  const KernelFacts& facts_;
  const worker::PlanRequest& request_;
  const worker::TrialRequest& asked_;
  Simulator& simulator_;
  const int64_t items_;
  // The launch, with its open buffers open-ended.
  v1::LaunchPlan draft_;
  int64_t instructions_ = 0;
};

}  // namespace

static_assert(static_cast<Rounding>(worker::TrialRequest::WATCHED) ==
                  Rounding::kWatched &&
              static_cast<Rounding>(worker::TrialRequest::RANDOM) ==
                  Rounding::kRandom);

worker::TrialReport SimulateTrial(const KernelFacts& facts,
                                  const worker::PlanRequest& request,
                                  const worker::TrialRequest& trial,
                                  Simulator& simulator) {
  const std::string why = WhyNotSimulated(facts, trial.plan(), request);
  return why.empty() ? SingleTrial(facts, request, trial, simulator).Run()
                     : SkipTrial(facts, trial, why);
}

worker::TrialReport SkipTrial(const KernelFacts& facts,
                              const worker::TrialRequest& trial,
                              const std::string& reason) {
  worker::TrialReport report;
  v1::LaunchPlan& plan = *report.mutable_plan() =
      LeftUnchecked(trial.plan(), reason).plan();
  SetLengths(facts, {}, plan);
  return report;
}

}  // namespace clharvest
