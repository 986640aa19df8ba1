#include "driver/tasks/checks/trial_search.h"

#include <algorithm>
#include <array>
#include <set>

#include "model/launch/launch_size.h"
#include "model/launch/workload.h"

namespace clharvest {
namespace {

using Scrutiny = CheckTrial::Scrutiny;

// The reference's budgets for one simulation.
constexpr int64_t kShapeInstructions = 600'000;
constexpr int64_t kHostInstructions = 200'000;
constexpr int64_t kGivenSizeInstructions = 30'000;

// If some inputs together leave the reference's domain, this many are tried
// alone, each on this many patterns.
constexpr size_t kMostInputsAlone = 8;
constexpr size_t kMostPatternsAlone = 2;
// Trials for the thresholds of values, and of sizes.
constexpr int kMostBranchTrials = 12;
constexpr int kMostSizeTrials = 4;
constexpr double kLargestSizeThreshold = 1 << 20;
// A larger launch gets only the first family, if a small one can have them all.
constexpr int64_t kMostBytesForAllFamilies = int64_t{32} << 20;
// The device and the simulator agree unless they differ by this much.
constexpr double kLooseRtol = 0.02;
// Other random numbers give a few more or fewer NaNs.
constexpr double kNotFiniteMargin = 1.25;

std::string RangeName(const v1::LaunchPlan& plan) {
  const v1::LaunchPlan& step = StepOf(plan, 0);
  return ShapeName(step.global_shape()) +
         (step.runtime_picks_group() ? ""
                                     : "/" + ShapeName(step.local_shape()));
}

double ShareNotFinite(const Written& written) {
  return static_cast<double>(written.not_finite) /
         static_cast<double>(
             std::max<int64_t>(written.finite + written.not_finite, 1));
}

const std::vector<NumberPattern>& LadderFor(const InputFamily& family,
                                            const KernelInput& input) {
  return input.is_float() ? family.floats : family.integers;
}

}  // namespace

std::string NewFlaw(const v1::LaunchCheck& check,
                    const v1::LaunchCheck& reference) {
  using Check = v1::LaunchCheck;
  for (const auto flaw : {&Check::unwaited_copy, &Check::divergent_barrier,
                          &Check::race, &Check::unset_read}) {
    if (!(check.*flaw)().empty() && (reference.*flaw)().empty())
      return (flaw == &Check::race ? "data race: " : "") + (check.*flaw)();
  }
  return "";
}

StatusOr<Baseline> TrialSearch::FindBaseline(
    const std::vector<int32_t>& scratch_streams) {
  Baseline baseline{given().check()};
  ASSIGN_OR_RETURN(const auto output, oracle_.Output(given()));
  if (output == nullptr) return baseline;
  ASSIGN_OR_RETURN(const Written written, CountOutput(given(), *output));
  baseline.share_not_finite = ShareNotFinite(written);
  if (standard_.latitude != Latitude::kBlind) {
    ASSIGN_OR_RETURN(const Simulation simulation,
                     simulator_.Simulate(
                         given(), {.instructions = kGivenSizeInstructions,
                                   .rounding = worker::TrialRequest::WATCHED}));
    baseline.meets_undefined = simulation.met_undefined;
    ASSIGN_OR_RETURN(baseline.agrees_with_simulator,
                     AgreesWithSimulator(simulation, *output));
  }
  v1::LaunchPlan other = given();
  Refresh(scratch_streams, 1, other);
  if (!scratch_streams.empty()) {
    ASSIGN_OR_RETURN(const bool is_same, GivesSameOutput(other, *output));
    if (is_same) baseline.scratch_streams = scratch_streams;
  }
  return baseline;
}

StatusOr<std::vector<CheckTrial>> TrialSearch::FindShapes() {
  std::vector<CheckTrial> shapes;
  if (only_given_sizes_) return shapes;
  std::set<std::string> seen = {""};
  for (const std::vector<v1::LaunchPlan>& tries :
       OtherShapes(given(), standard_.inputs, standard_.latitude)) {
    for (const v1::LaunchPlan& plan : tries) {
      const CheckTrial named = TrialOf(plan, "", Scrutiny::kBrief);
      if (!seen.insert(named.shape.empty()
                           ? ""
                           : named.shape + named.described_values)
               .second)
        continue;
      ASSIGN_OR_RETURN(std::optional<CheckTrial> trial, TryShape(plan));
      if (!trial) continue;
      shapes.push_back(*std::move(trial));
      break;
    }
  }
  return shapes;
}

StatusOr<std::optional<CheckTrial>> TrialSearch::TryShape(v1::LaunchPlan plan) {
  const bool lengthens = standard_.latitude == Latitude::kAny;
  for (v1::ArgumentPlan* buffer : BuffersOf(plan)) {
    // Only what the reference accesses is left, so an overrun shows.
    if (lengthens && buffer->image_shape().empty()) buffer->set_elements(1);
  }
  ASSIGN_OR_RETURN(std::optional<v1::LaunchPlan> valid,
                   Admit(plan, {.instructions = kShapeInstructions,
                                .lengthens = lengthens,
                                .is_shape = true}));
  if (!valid) return std::nullopt;
  return TrialOf(*std::move(valid), "", Scrutiny::kBrief);
}

StatusOr<std::vector<CheckTrial>> TrialSearch::FindInputs(
    const std::vector<CheckTrial>& shapes) {
  std::vector<CheckTrial> trials;
  std::vector<CheckTrial> at_host;
  for (const InputFamily& family : InputFamilies())
    RETURN_IF_ERROR(AddFamily(family, trials, at_host));
  RETURN_IF_ERROR(AddFamily(
      FamilyAround(ConstantsOf(standard_.inputs, given())), trials, at_host));
  trials.insert(trials.end(), shapes.begin(), shapes.end());
  trials.insert(trials.end(), at_host.begin(), at_host.end());
  RETURN_IF_ERROR(AddThresholds(standard_.inputs, trials));
  return trials;
}

StatusOr<std::vector<CheckTrial>> TrialSearch::ForCandidate(
    const v1::LaunchPlan& plan, const std::vector<KernelInput>& inputs) {
  std::vector<CheckTrial> trials;
  std::vector<CheckTrial> at_host;
  std::set<double> constants = ConstantsOf(inputs, plan);
  for (const double known : ConstantsOf(standard_.inputs, given()))
    constants.erase(known);
  RETURN_IF_ERROR(AddFamily(FamilyAround(constants), trials, at_host));
  trials.insert(trials.end(), at_host.begin(), at_host.end());

  // A value that was lent keeps its stream.
  std::vector<KernelInput> values = standard_.inputs;
  for (KernelInput& value : values) {
    const worker::SlotTraits known = value.use;
    value.use.clear_thresholds();
    for (const KernelInput& input : inputs) {
      if (!input.is_value ||
          StreamOf(plan, input) != StreamOf(given(), value) ||
          input.field.offset() != value.field.offset() ||
          input.use.lane() != known.lane())
        continue;
      for (const double threshold : input.use.thresholds()) {
        if (std::count(known.thresholds().begin(), known.thresholds().end(),
                       threshold) == 0)
          value.use.add_thresholds(threshold);
      }
    }
  }
  RETURN_IF_ERROR(AddThresholds(values, trials));
  return trials;
}

Status TrialSearch::AddFamily(const InputFamily& family,
                              std::vector<CheckTrial>& at_given_size,
                              std::vector<CheckTrial>& at_host) {
  ASSIGN_OR_RETURN(const Drawn drawn, SearchFamily(family));
  if (!drawn.plan) return OkStatus();
  const CheckTrial host = TrialOf(standard_.host, "", Scrutiny::kNone);
  if (host.shape.empty()) {
    at_given_size.push_back(
        TrialOf(*drawn.plan, family.name, Scrutiny::kIfSteered));
    return OkStatus();
  }
  // The given size may take another path through a candidate than the host
  // does.
  std::vector<Draw> plain = drawn.draws;
  const bool steers = std::erase_if(plain, [](const Draw& draw) {
                        return draw.input->steers();
                      }) > 0;
  std::optional<v1::LaunchPlan> large;
  if (!plain.empty() &&
      (at_given_size.empty() ||
       TransferredBytes(given()) / 2 <= kMostBytesForAllFamilies)) {
    v1::LaunchPlan plan = given();
    for (const auto& [input, pattern] : plain)
      DrawInput(*input, *pattern, plan);
    Demands demands = DemandsOf(family, plain);
    demands.instructions = kGivenSizeInstructions;
    ASSIGN_OR_RETURN(large, Admit(plan, demands));
  }
  const bool needs_host = !large || steers || !host.changed_values.empty();
  if (large)
    at_given_size.push_back(
        TrialOf(*std::move(large), family.name,
                needs_host ? Scrutiny::kNone : Scrutiny::kIfSteered));
  if (needs_host)
    at_host.push_back(TrialOf(*drawn.plan, family.name, Scrutiny::kIfSteered));
  return OkStatus();
}

StatusOr<TrialSearch::Drawn> TrialSearch::SearchFamily(
    const InputFamily& family) {
  // Floats and integers, in buffers and as values, each climb down their own
  // ladder.
  std::array<std::vector<const KernelInput*>, 4> groups;
  std::vector<const KernelInput*> steering;
  std::vector<Draw> all;
  for (const KernelInput& input : standard_.inputs) {
    if (input.is_given || LadderFor(family, input).empty() ||
        (input.is_value && (!family.changes_values || input.steers())))
      continue;
    (input.steers()
         ? steering
         : groups[2 * size_t{input.is_value} + size_t{!input.is_float()}])
        .push_back(&input);
    if (!input.steers())
      all.push_back({&input, &LadderFor(family, input).front()});
  }
  Drawn drawn;
  const auto climb = [&](const std::vector<const KernelInput*>& inputs,
                         size_t rungs) -> StatusOr<bool> {
    const std::vector<NumberPattern>& ladder =
        LadderFor(family, *inputs.front());
    for (size_t rung = 0; rung < std::min(rungs, ladder.size()); ++rung) {
      std::vector<Draw> draws;
      draws.reserve(inputs.size());
      for (const KernelInput* input : inputs)
        draws.push_back({input, &ladder[rung]});
      ASSIGN_OR_RETURN(const bool holds, TryDraws(family, draws, drawn));
      if (holds) return true;
    }
    return false;
  };
  ASSIGN_OR_RETURN(const bool all_hold, TryDraws(family, all, drawn));
  for (const std::vector<const KernelInput*>& group : groups) {
    if (all_hold || group.empty()) continue;
    ASSIGN_OR_RETURN(const bool holds, climb(group, SIZE_MAX));
    for (size_t i = 0; !holds && group.size() > 1 &&
                       i < std::min(group.size(), kMostInputsAlone);
         ++i)
      RETURN_IF_ERROR(climb({group[i]}, kMostPatternsAlone).status());
  }
  // Only a whole simulation can say that other indices are safe.
  const bool may_steer =
      family.may_steer &&
      standard_.host.check().checked_items() == WorkItemsOf(standard_.host);
  for (size_t i = 0;
       may_steer && i < std::min(steering.size(), kMostInputsAlone); ++i)
    RETURN_IF_ERROR(climb({steering[i]}, 1).status());
  return drawn;
}

StatusOr<bool> TrialSearch::TryDraws(const InputFamily& family,
                                     const std::vector<Draw>& draws,
                                     Drawn& drawn) {
  v1::LaunchPlan plan = drawn.plan.value_or(standard_.host);
  std::vector<Draw> all = drawn.draws;
  for (const Draw& draw : draws) {
    if (DrawInput(*draw.input, *draw.pattern, plan)) all.push_back(draw);
  }
  if (all.size() == drawn.draws.size()) return false;
  const Demands demands = DemandsOf(family, all);
  ASSIGN_OR_RETURN(std::optional<v1::LaunchPlan> valid, Admit(plan, demands));
  const bool steers = all.back().input->steers();
  if (!valid ||
      (steers && valid->check().checked_items() < WorkItemsOf(*valid)))
    return false;
  drawn = {std::move(valid), std::move(all)};
  return true;
}

TrialSearch::Demands TrialSearch::DemandsOf(
    const InputFamily& family, const std::vector<Draw>& draws) const {
  const bool steers = std::ranges::any_of(
      draws, [](const Draw& draw) { return draw.input->steers(); });
  const bool branches = std::ranges::any_of(
      draws, [](const Draw& draw) { return draw.input->use.decides_branch(); });
  // Another branch may reach further, but a wild index must not grow a buffer.
  return {
      .instructions = steers ? kShapeInstructions : kHostInstructions,
      .lengthens = standard_.latitude == Latitude::kAny && branches && !steers,
      .is_extreme = family.is_extreme,
      .repeats_floats = std::ranges::any_of(draws, [](const Draw& draw) {
        return draw.input->is_float() && !draw.input->is_value &&
               draw.pattern->is_list;
      })};
}

Status TrialSearch::AddThresholds(const std::vector<KernelInput>& inputs,
                                  std::vector<CheckTrial>& trials) {
  int branches = 0;
  int sizes = 0;
  for (const KernelInput& input : inputs) {
    if (!input.is_value || standard_.latitude == Latitude::kBlind) continue;
    const bool is_size = IsSize(input);
    if (is_size ? only_given_sizes_ : input.is_given || input.steers())
      continue;
    const double value = ValueOf(given(), input);
    for (const double number : OtherBranches(input, value)) {
      std::optional<CheckTrial> trial;
      if (!is_size && branches++ < kMostBranchTrials) {
        v1::LaunchPlan plan = standard_.host;
        for (const KernelInput& alike : inputs) {
          if (alike.is_value && !alike.is_given && alike.name == input.name)
            SetValue(alike, number, plan);
        }
        ASSIGN_OR_RETURN(
            const auto valid,
            Admit(plan, {.instructions = kShapeInstructions,
                         .lengthens = standard_.latitude == Latitude::kAny}));
        if (valid) trial = TrialOf(*valid, kConstantsFamily, Scrutiny::kBrief);
      } else if (is_size && number > 2 &&
                 number <= (standard_.latitude == Latitude::kAny
                                ? kLargestSizeThreshold
                                : value) &&
                 sizes++ < kMostSizeTrials) {
        ASSIGN_OR_RETURN(trial,
                         TryShape(WithSize(given(), inputs, input, number)));
      }
      if (trial) trials.push_back(*std::move(trial));
    }
  }
  return OkStatus();
}

StatusOr<bool> TrialSearch::Allows(const v1::LaunchPlan& plan) {
  ASSIGN_OR_RETURN(const auto valid,
                   Examine(plan, {.instructions = kGivenSizeInstructions}));
  return valid.has_value();
}

StatusOr<std::optional<v1::LaunchPlan>> TrialSearch::Admit(
    const v1::LaunchPlan& plan, const Demands& demands) {
  std::string terms =
      fmt::format("{} {} {} {} {}", demands.instructions, demands.lengthens,
                  demands.is_extreme, demands.is_shape, demands.repeats_floats);
  for (const ComparedBuffer& buffer : standard_.compared)
    terms += fmt::format(" {}", buffer.place);
  const std::string key = oracle_.Key(terms + given().SerializeAsString() +
                                      plan.SerializeAsString());
  if (const auto known = cache_.admissions.Find(key)) return *known;
  ASSIGN_OR_RETURN(std::optional<v1::LaunchPlan> valid, Examine(plan, demands));
  return *cache_.admissions.Add(key, std::move(valid),
                                static_cast<int64_t>(plan.SpaceUsedLong()));
}

StatusOr<std::optional<v1::LaunchPlan>> TrialSearch::Examine(
    v1::LaunchPlan plan, const Demands& demands) {
  const Baseline& baseline = standard_.baseline;
  Simulation simulation;
  plan.clear_check();
  if (standard_.latitude != Latitude::kBlind) {
    ASSIGN_OR_RETURN(
        simulation,
        simulator_.Simulate(plan, {demands.instructions, demands.lengthens,
                                   worker::TrialRequest::WATCHED}));
    plan = simulation.plan();
    const v1::LaunchCheck& check = plan.check();
    // Where the budget ran out, only the launch that is long by nature is kept.
    const bool is_long = !simulation.is_whole() && check.too_long();
    if (!check.invalid_access().empty() ||
        (is_long ? !baseline.check.too_long() || demands.repeats_floats
                 : check.checked_items() == 0) ||
        !NewFlaw(check, baseline.check).empty() ||
        (!check.division_by_zero().empty() &&
         baseline.check.division_by_zero().empty()) ||
        (simulation.met_undefined && !baseline.meets_undefined) ||
        (simulation.left_range && demands.is_extreme) ||
        (check.checked_items() == 0 && demands.lengthens))
      return std::nullopt;
  }
  ASSIGN_OR_RETURN(const auto output, oracle_.Output(plan));
  if (output == nullptr) return std::nullopt;
  ASSIGN_OR_RETURN(const Written written, CountOutput(plan, *output));
  bool is_fit =
      ShareNotFinite(written) <= kNotFiniteMargin * baseline.share_not_finite &&
      (written.finite > 0 || !demands.is_shape);
  if (is_fit && baseline.agrees_with_simulator && simulation.is_whole()) {
    ASSIGN_OR_RETURN(is_fit, AgreesWithSimulator(simulation, *output));
  }
  // Nothing else shows that the output is decided by the inputs.
  if (is_fit &&
      (plan.check().checked_items() == 0 || !baseline.check.race().empty() ||
       (demands.is_shape && !baseline.scratch_streams.empty()))) {
    v1::LaunchPlan again = plan;
    Refresh(baseline.scratch_streams, 1, again);
    ASSIGN_OR_RETURN(is_fit, GivesSameOutput(again, *output));
  }
  return is_fit ? std::optional(std::move(plan)) : std::nullopt;
}

StatusOr<Written> TrialSearch::CountOutput(const v1::LaunchPlan& plan,
                                           const LaunchOutput& output) {
  ASSIGN_OR_RETURN(const LaunchOutput input, oracle_.Content(plan));
  const worker::Workload workload = WorkloadOf(plan);
  Written written;
  for (const ComparedBuffer& buffer : standard_.compared) {
    const auto place = static_cast<size_t>(buffer.place);
    CountWritten(workload.buffers(buffer.place), input.at(place),
                 output.at(place), written);
  }
  return written;
}

// A device may miscompile the reference at one shape, and a candidate must not
// be blamed for that. Of a sample, only what it wrote is compared.
StatusOr<bool> TrialSearch::AgreesWithSimulator(const Simulation& simulation,
                                                const LaunchOutput& output) {
  if (!simulation.written) return true;
  LaunchOutput simulated = output;
  Overlay(*simulation.written, simulated);
  v1::Tolerance loose;
  loose.set_rtol(kLooseRtol);
  const worker::Workload workload = WorkloadOf(simulation.plan());
  OutputComparison comparison;
  for (const ComparedBuffer& compared : standard_.compared) {
    const worker::Workload::Buffer& buffer = workload.buffers(compared.place);
    const auto place = static_cast<size_t>(compared.place);
    if (simulated[place] != output[place])
      CompareLanes(buffer, simulated[place], output[place], loose,
                   {.floor = TypicalTolerance(buffer, simulated[place], loose)},
                   comparison);
  }
  return !comparison.difference;
}

StatusOr<bool> TrialSearch::GivesSameOutput(const v1::LaunchPlan& plan,
                                            const LaunchOutput& output) {
  ASSIGN_OR_RETURN(const Replay replay, runner_.Run(plan));
  if (replay.failure) return false;
  const worker::Workload workload = WorkloadOf(plan);
  OutputComparison comparison;
  for (const ComparedBuffer& buffer : standard_.compared) {
    const auto place = static_cast<size_t>(buffer.place);
    CompareLanes(workload.buffers(buffer.place), output.at(place),
                 replay.output.at(place), {}, {}, comparison);
  }
  return !comparison.difference;
}

CheckTrial TrialSearch::TrialOf(v1::LaunchPlan plan, const std::string& family,
                                Scrutiny scrutiny) const {
  CheckTrial trial{.scrutiny = scrutiny, .family = family};
  std::vector<const KernelInput*> values;
  std::vector<const KernelInput*> sizes;
  for (const KernelInput* input :
       ChangedValues(standard_.inputs, given(), plan)) {
    trial.changed_values.push_back(ArgumentOf(plan, *input).argument().name());
    (input->steers() ? sizes : values).push_back(input);
  }
  trial.described_values = DescribeValues(values, plan);
  if (!sizes.empty() || RangeName(plan) != RangeName(given()))
    trial.shape = RangeName(plan) +
                  (sizes.empty() ? "" : " with " + DescribeValues(sizes, plan));
  trial.plan = std::move(plan);
  return trial;
}

}  // namespace clharvest
