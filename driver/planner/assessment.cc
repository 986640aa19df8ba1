#include "driver/planner/assessment.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/strings.h"
#include "model/launch/launch_plan.h"
#include "model/launch/scalar_type.h"

namespace clharvest {
namespace {

// What every OpenCL 1.2 device has.
constexpr int64_t kPortableLocalBytes = 32 << 10;
constexpr int64_t kPortableConstantBytes = 64 << 10;

// In instructions, of which the simulator runs a few million a second.
struct Budgets {
  // See Trial::budget and Trial::limit.
  int64_t trial;
  int64_t limit;
  // The most for one work-item, and for one work-group.
  int64_t item;
  int64_t group;
};

// The search glances at hundreds of candidates, and checks only the winner
// thoroughly or whole. A whole launch is always simulated group by group.
constexpr Budgets kGlanceBudgets = {100'000, 6'000'000, 1'000'000, 6'000'000};
constexpr Budgets kThoroughBudgets = {300'000, 24'000'000, 4'000'000,
                                      12'000'000};
constexpr Budgets kWholeBudgets = {8'000'000, 8'000'000, 0, 8'000'000};

// Each flaw multiplies a launch's merit by one of these factors. A factor is
// the share of the work-items that a launch without the flaw must keep busy in
// order to be preferred. A barrier that only some of a group reach can hang a
// device.
constexpr double kDivergentBarrierFactor = 0.001;
// Output that ignores the input makes a row that is never timed.
constexpr double kInsensitiveFactor = 0.02;
// These three have undefined results, though the kernel usually runs on.
constexpr double kDivisionByZeroFactor = 0.05;
constexpr double kRaceFactor = 0.1;
constexpr double kUnsetReadFactor = 0.1;
// Some devices would refuse the launch for its local or constant memory.
constexpr double kUnportableFactor = 0.7;
// A compiler drops a stray read whose value is never used.
constexpr double kUnusedReadFactor = 0.8;
// For a launch that writes only NaNs and infinities. Fewer cost in proportion.
constexpr double kNoFiniteOutputFactor = 0.25;

// This is added to the active fraction, so that the factors above still rank
// launches in which hardly any work-item writes, as in a reduction.
constexpr double kLeastActivity = 0.002;
// Beyond this many bytes for each work-item, every doubling of the buffers
// costs a little merit. That breaks ties towards the smaller launch.
constexpr double kOrdinaryBytesPerItem = 1024;
constexpr double kCostOfDoubling = 0.03;

// Where more of the work-items write, other arguments might make all of them.
constexpr double kMostActiveInAReduction = 0.07;

// Below this share of finite floats in the output, other data is worth trying.
constexpr double kEnoughFinite = 0.95;
// Unset memory is zero at first. The first of these is a large number of any
// type, which changes sums, products, minima and maxima alike. The second is
// -1, or a NaN, which survives a product with zero.
constexpr std::array<uint32_t, 2> kOtherFillers = {0x7F7F7F7F, 0xFFFFFFFF};
// An image is grown to hold what was accessed at most this often.
constexpr int kMostImageGrowths = 2;

// A formula knows nothing of the guards, so its bound on a buffer is believed
// only up to this many elements for each work-item. With no simulation to go
// by, more is believed.
constexpr int64_t kCredibleElements = 16;
constexpr int64_t kCredibleElementsUnseen = 1024;
// In place of a wild bound, a buffer gets this fraction more than was accessed.
constexpr int64_t kSpareDivisor = 8;

Budgets BudgetsFor(Effort effort) {
  return effort == Effort::kGlance     ? kGlanceBudgets
         : effort == Effort::kThorough ? kThoroughBudgets
                                       : kWholeBudgets;
}

bool HasBuffer(const v1::Argument& argument) {
  return argument.kind() == v1::Argument::GLOBAL ||
         argument.kind() == v1::Argument::CONSTANT ||
         argument.kind() == v1::Argument::LOCAL;
}

bool OtherInputsSteer(const KernelFacts& facts, const v1::LaunchPlan& plan) {
  for (size_t i = 0; i < facts.slots.size(); ++i) {
    const Slot& slot = facts.slots[i];
    if ((facts.uses[i].steers() || facts.uses[i].divisor) &&
        (slot.in_memory ||
         !plan.arguments(slot.argument).other_fills().empty())) {
      return true;
    }
  }
  return false;
}

void MergeExtents(const Trace& other, Trace& trace) {
  for (size_t i = 0; i < trace.extents.size(); ++i) {
    trace.extents[i] = std::max(trace.extents[i], other.extents[i]);
    for (size_t d = 0; d < 3; ++d) {
      trace.image_extents[i][d] =
          std::max(trace.image_extents[i][d], other.image_extents[i][d]);
    }
  }
}

void Merge(const Trace& other, Trace& trace) {
  trace.fault = other.fault;
  if (trace.fault) trace.fault->description += "\n(with the other inputs)";
  trace.over_budget = other.over_budget;
  trace.unsupported = other.unsupported;
  trace.items = std::min(trace.items, other.items);
  trace.writers.resize(std::min(trace.writers.size(), other.writers.size()));
  MergeExtents(other, trace);
  if (!trace.image_overrun) trace.image_overrun = other.image_overrun;
  if (trace.race.empty()) trace.racers = other.racers;
  for (const auto flaw :
       {&Trace::race, &Trace::divergent_barrier, &Trace::division_by_zero,
        &Trace::unset_read, &Trace::unwaited_copy, &Trace::unused_read}) {
    if ((trace.*flaw).empty()) trace.*flaw = other.*flaw;
  }
}

// Returns whether any image has grown.
bool GrowImages(const PlanTarget& problem, const Trace& trace,
                v1::LaunchPlan& plan) {
  bool grown = false;
  for (int i = 0; i < plan.arguments_size(); ++i) {
    v1::ArgumentPlan& image = *plan.mutable_arguments(i);
    if (image.image_shape().empty() || image.has_view() ||
        !problem.request.launch().arguments(i).image_shape().empty()) {
      continue;
    }
    for (int d = 0; d < image.image_shape_size(); ++d) {
      const int64_t wanted =
          trace.image_extents[static_cast<size_t>(i)][static_cast<size_t>(d)];
      if (wanted <= image.image_shape(d)) continue;
      image.set_image_shape(d, wanted);
      grown = true;
    }
    image.set_elements(Volume(ExtentsOf(image.image_shape())));
  }
  return grown;
}

// The geometric mean of the shares of work-items that reach each access. It
// falls steeply when a loop or a branch is all but skipped.
double Reach(const KernelFacts& facts, const Trace& trace) {
  // One access that nobody reaches must not make the mean zero.
  constexpr double kFloor = 0.01;
  double logs = 0;
  double sites = 0;
  for (size_t i = 0; i < facts.sites.size(); ++i) {
    if (facts.sites[i].is_private) continue;
    const double share = static_cast<double>(trace.visitors[i]) /
                         static_cast<double>(std::max<int64_t>(trace.items, 1));
    logs += std::log(std::min(share + kFloor, 1.0));
    ++sites;
  }
  return sites == 0 ? 1 : std::exp(logs / sites);
}

double BusyFraction(const KernelFacts& facts, const Trace& trace) {
  int64_t most = 0;
  for (size_t i = 0; i < facts.sites.size(); ++i) {
    const Site& site = facts.sites[i];
    if (!site.is_private && !site.is_local)
      most = std::max(most, trace.visitors[i]);
  }
  return static_cast<double>(most) /
         static_cast<double>(std::max<int64_t>(trace.items, 1));
}

double FiniteShare(const Trace& trace) {
  if (trace.floats_written == 0) return 1;
  return static_cast<double>(trace.finite_floats_written) /
         static_cast<double>(trace.floats_written);
}

bool IsPortable(const v1::LaunchPlan& plan) {
  int64_t local_bytes = 0;
  for (const v1::ArgumentPlan& argument : plan.arguments()) {
    const v1::Argument::Kind kind = argument.argument().kind();
    if (kind == v1::Argument::LOCAL) local_bytes += BufferBytes(argument);
    if (kind == v1::Argument::CONSTANT &&
        BufferBytes(argument) > kPortableConstantBytes) {
      return false;
    }
  }
  return local_bytes <= kPortableLocalBytes;
}

// See Assessment::merit. An invalid launch scores by the accesses that it
// reached, and above all of those if it finished some work-item.
double Merit(const KernelFacts& facts, const Assessment& assessment) {
  const Trace& trace = assessment.trace;
  if (!assessment.valid()) {
    const auto reached = std::ranges::count_if(
        trace.visitors, [](int64_t visitors) { return visitors > 0; });
    return (static_cast<double>(reached) +
            (trace.writers.empty()
                 ? 0
                 : static_cast<double>(trace.visitors.size()) + 1)) /
           (2 * static_cast<double>(trace.visitors.size()) + 1);
  }
  double merit =
      (assessment.active_fraction + kLeastActivity) * Reach(facts, trace);
  if (!trace.race.empty()) merit *= kRaceFactor;
  if (assessment.insensitive) merit *= kInsensitiveFactor;
  if (!trace.divergent_barrier.empty()) merit *= kDivergentBarrierFactor;
  if (!trace.division_by_zero.empty()) merit *= kDivisionByZeroFactor;
  if (!trace.unset_read.empty()) merit *= kUnsetReadFactor;
  if (!trace.unused_read.empty()) merit *= kUnusedReadFactor;
  if (!IsPortable(assessment.plan)) merit *= kUnportableFactor;
  merit *=
      kNoFiniteOutputFactor + (1 - kNoFiniteOutputFactor) * FiniteShare(trace);
  const double bytes_per_item =
      static_cast<double>(TransferredBytes(assessment.plan)) /
      static_cast<double>(Volume(ShapeOf(assessment.plan).global));
  return merit /
         (1 + kCostOfDoubling *
                  std::log2(1 + bytes_per_item / kOrdinaryBytesPerItem));
}

// The bytes of one argument that work-items which were not simulated may need.
int64_t Allowance(const KernelFacts& facts, const v1::LaunchPlan& plan,
                  int argument, const Trace& trace, int64_t measured) {
  const Bindings bindings = BindingsOf(facts, plan);
  Bindings first_turns = bindings;
  first_turns.stops_open_loops = true;
  const bool blind = trace.fault || trace.writers.size() < 2;
  const int64_t plain =
      ElementBytes(plan.arguments(argument).argument()) *
      Volume(plan.arguments(argument).argument().kind() == v1::Argument::LOCAL
                 ? bindings.shape.local
                 : bindings.shape.global);
  if (!facts.analysed) return plain;
  const auto credible = static_cast<double>(
      std::max(2 * measured,
               plain * (blind ? kCredibleElementsUnseen : kCredibleElements)));
  int64_t bytes = measured;
  for (const Site& site : facts.sites) {
    if ((!site.irregular && !blind) ||
        std::ranges::count(site.arguments, argument) == 0) {
      continue;
    }
    // The first turn of a loop of unknown length must fit at least.
    const double first = facts.formulas.Evaluate(site.end, first_turns).high;
    if (first <= credible)
      bytes = std::max(bytes, static_cast<int64_t>(std::max(first, 0.0)));
    const double bound = facts.formulas.Evaluate(site.end, bindings).high;
    bytes = std::max(bytes, bound <= credible
                                ? static_cast<int64_t>(std::max(bound, 0.0))
                            : blind ? plain
                                    : measured + measured / kSpareDivisor);
  }
  return bytes;
}

}  // namespace

double Assessment::coverage() const {
  if (trace.block_runs.empty()) return 1;
  return 1 - static_cast<double>(std::ranges::count(trace.block_runs, 0)) /
                 static_cast<double>(trace.block_runs.size());
}

bool Assessment::flawless() const {
  return valid() && trace.changed_output &&
         (active_fraction >= kEnoughActive || reduces) && trace.race.empty() &&
         trace.divergent_barrier.empty() && trace.division_by_zero.empty() &&
         trace.unset_read.empty() && !poor_output() && IsPortable(plan);
}

bool Assessment::poor_output() const {
  return valid() &&
         (insensitive || idle() || FiniteShare(trace) < kEnoughFinite ||
          !trace.division_by_zero.empty());
}

Assessment Assessor::Assess(const PlanTarget& problem, v1::LaunchPlan draft,
                            Effort effort, double to_beat) {
  ++candidates_;
  const KernelFacts& facts = problem.facts;
  const int64_t items = Volume(ShapeOf(draft).global);
  const Sampling sampling = ChooseUnits(facts, draft, effort, pinned_);
  Assessment result;
  const auto conclude = [&] {
    result.plan = draft;
    SetLengths(facts, result.trace, result.plan);
    result.merit = Merit(facts, result);
  };
  // An image's size changes its content, so a grown one is run again.
  for (int growths = 0;; ++growths) {
    result = {.trace =
                  Simulate(problem, draft, sampling, effort, InputSet::kMain)};
    result.units = sampling.units;
    result.units.resize(
        std::min(result.units.size(), result.trace.writers.size()));
    result.active_fraction = ActiveFraction(sampling, result.trace, items);
    result.busy_fraction =
        std::max(result.active_fraction, BusyFraction(facts, result.trace));
    result.reduces = facts.cooperative &&
                     result.busy_fraction >= kEnoughActive &&
                     std::ranges::count(result.trace.writers, 0) == 0 &&
                     result.coverage() >= kEnoughActive &&
                     result.active_fraction <= kMostActiveInAReduction;
    conclude();
    const bool compare = effort == Effort::kGlance && result.merit >= to_beat &&
                         ReadsAnyInput(facts, draft);
    if (result.valid() && problem.request.inputs() != v1::INPUTS_CAPTURED &&
        (compare ||
         (effort != Effort::kGlance && OtherInputsSteer(facts, draft)))) {
      const Trace other =
          Simulate(problem, draft, sampling, effort, InputSet::kOther);
      result.insensitive = other.output_hash == result.trace.output_hash;
      result.values_differ = ValuesDiffer(result.trace.output, other.output);
      Merge(other, result.trace);
    }
    if (result.valid() && effort != Effort::kGlance &&
        SubGroupsMayDiffer(facts, ShapeOf(draft)))
      AllowForOtherSubGroups(problem, draft, sampling, effort, result.trace);
    if (growths == kMostImageGrowths ||
        !GrowImages(problem, result.trace, draft))
      break;
  }
  if (!result.trace.fault) result.trace.fault = result.trace.image_overrun;
  conclude();
  const int64_t bytes = TransferredBytes(result.plan) / 2;
  if (result.valid() && bytes > problem.request.max_launch_bytes()) {
    result.trace.fault = {Fault::kTooLarge,
                          "the buffers would take " + ReadableBytes(bytes)};
    result.merit = Merit(facts, result);
  }
  if (result.trace.fault && result.trace.fault->kind == Fault::kTooLarge)
    met_too_large_ = true;
  return result;
}

bool Assessor::Pin(const Trace& trace) {
  const size_t before = pinned_.size();
  std::vector<Point> items = trace.racers;
  if (trace.fault) items.push_back(trace.fault->item);
  for (const Point& item : items) {
    if (std::ranges::count(pinned_, item) == 0) pinned_.push_back(item);
  }
  return pinned_.size() > before;
}

// The buffers get room for the narrowest and the widest sub-groups of GPUs, and
// for PoCL's, which are the rows of the group.
void Assessor::AllowForOtherSubGroups(const PlanTarget& problem,
                                      const v1::LaunchPlan& plan,
                                      const Sampling& sampling, Effort effort,
                                      Trace& trace) {
  for (const int64_t size : std::set<int64_t>{8, 64, plan.local_shape(0)}) {
    const Trace other =
        Simulate(problem, plan, sampling, effort, InputSet::kMain, size);
    MergeExtents(other, trace);
    if (other.fault && trace.sub_group_fault.empty())
      trace.sub_group_fault = fmt::format("with sub-groups of {}, {}", size,
                                          other.fault->description);
  }
}

Trace Assessor::Simulate(const PlanTarget& problem, const v1::LaunchPlan& plan,
                         const Sampling& sampling, Effort effort,
                         InputSet inputs, int64_t sub_group_size) {
  const Budgets budgets = BudgetsFor(effort);
  const bool by_group = problem.facts.cooperative || effort == Effort::kWhole;
  int64_t unit_budget = by_group ? budgets.group : budgets.item;
  if (effort == Effort::kGlance)
    unit_budget = std::min(unit_budget, glance_limit_);
  Trial trial{plan,
              inputs,
              sampling.units,
              budgets.trial,
              sampling.required,
              unit_budget,
              budgets.limit,
              problem.request.max_launch_bytes()};
  trial.sub_group_size = sub_group_size;
  return RunWithFillers(problem.facts, trial, simulator_, instructions_);
}

Trace RunWithFillers(const KernelFacts& facts, Trial trial,
                     Simulator& simulator, int64_t& instructions) {
  Trace trace = simulator.Run(trial);
  instructions += trace.instructions;
  if (trace.unset_read.empty() || trace.fault) return trace;
  // A kernel may look there for a mark that an earlier launch has left.
  std::vector<uint32_t> fillers(kOtherFillers.begin(), kOtherFillers.end());
  fillers.insert(fillers.end(), facts.magic_words.begin(),
                 facts.magic_words.end());
  for (const uint32_t filler : fillers) {
    trial.filler = filler;
    const Trace refilled = simulator.Run(trial);
    instructions += refilled.instructions;
    if (refilled.fault || refilled.output_hash != trace.output_hash)
      return trace;
  }
  // Copying a struct with its padding reads unset memory too, and does no harm.
  trace.unset_read.clear();
  trace.idle_unset_read = true;
  return trace;
}

void SetLengths(const KernelFacts& facts, const Trace& trace,
                v1::LaunchPlan& plan) {
  const bool whole =
      trace.items == Volume(ShapeOf(plan).global) && !trace.fault;
  for (int i = 0; i < plan.arguments_size(); ++i) {
    const v1::ArgumentPlan& argument = plan.arguments(i);
    if (!HasBuffer(argument.argument()) || argument.is_null() ||
        argument.elements() != 0)
      continue;
    int64_t bytes =
        trace.extents.empty() ? 0 : trace.extents[static_cast<size_t>(i)];
    if (!whole) bytes = Allowance(facts, plan, i, trace, bytes);
    const int64_t unit = ElementBytes(ContentType(argument));
    plan.mutable_arguments(i)->set_elements(
        std::max<int64_t>((bytes + unit - 1) / unit, 1) * unit /
        ElementBytes(argument.argument()));
  }
}

bool ReadsAnyInput(const KernelFacts& facts, const v1::LaunchPlan& plan) {
  for (size_t i = 0; i < facts.slots.size(); ++i) {
    const Slot& slot = facts.slots[i];
    if (facts.uses[i].read &&
        (slot.in_memory ||
         !plan.arguments(slot.argument).other_fills().empty()))
      return true;
  }
  return false;
}

}  // namespace clharvest
