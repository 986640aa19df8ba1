#include "driver/tasks/checks/reference.h"

#include <algorithm>
#include <functional>
#include <set>

#include "base/strings.h"
#include "driver/judging/outcome_rules.h"
#include "driver/planner/plan_check.h"
#include "driver/tasks/plans/task_plans.h"
#include "model/launch/launch_size.h"
#include "model/launch/launch_spec.h"
#include "model/launch/plan_digest.h"
#include "model/launch/scalar_type.h"
#include "model/launch/workload.h"
#include "model/program/dialect.h"

namespace clharvest {
namespace {

std::vector<BufferPair> WithThemselves(
    const std::vector<ComparedBuffer>& buffers) {
  std::vector<BufferPair> pairs;
  pairs.reserve(buffers.size());
  for (const ComparedBuffer& buffer : buffers)
    pairs.push_back({buffer, buffer.place});
  return pairs;
}

Latitude LatitudeOf(v1::LaunchPlan plan, const v1::LaunchSpec& bound,
                    const StepTraits& traits,
                    const std::vector<KernelInput>& inputs) {
  // A stored plan may have been checked on another machine.
  if (plan.check().checked_items() == 0 ||
      std::ranges::any_of(traits, [](const worker::KernelTraits& step) {
        return step.arguments().empty();
      }))
    return Latitude::kBlind;
  const bool has_lengths =
      IsComposite(plan) || bound.captured() || !DataOf(plan).empty() ||
      std::ranges::any_of(BuffersOf(plan),
                          [](const v1::ArgumentPlan* buffer) {
                            return !buffer->image_shape().empty();
                          }) ||
      std::any_of(bound.arguments().begin(), bound.arguments().end(),
                  std::mem_fn(&v1::ArgumentSpec::has_elements));
  // A size that the user gave may be the most that the kernel is meant for.
  const bool has_sizes =
      std::ranges::any_of(inputs, [](const KernelInput& input) {
        return input.is_given && input.is_value && input.steers();
      });
  return has_lengths || has_sizes ? Latitude::kSmaller : Latitude::kAny;
}

bool IsFaultOfRequest(const Status& status) {
  return absl::IsFailedPrecondition(status) ||
         absl::IsInvalidArgument(status) || absl::IsOutOfRange(status);
}

}  // namespace

google::protobuf::RepeatedPtrField<v1::OutputBuffer> NamedBuffers(
    const v1::LaunchPlan& plan, const std::vector<BufferPair>& pairs,
    const LaunchOutput& output) {
  google::protobuf::RepeatedPtrField<v1::OutputBuffer> buffers;
  const worker::Workload workload = WorkloadOf(plan);
  for (const auto& [compared, actual] : pairs) {
    const worker::Workload::Buffer& planned = workload.buffers(compared.place);
    v1::OutputBuffer& buffer = *buffers.Add();
    *buffer.mutable_argument() = planned.content().argument();
    if (!plan.steps().empty())
      buffer.mutable_argument()->set_name(planned.name());
    *buffer.mutable_image_shape() = planned.content().image_shape();
    buffer.set_content(output.at(static_cast<size_t>(actual)));
  }
  return buffers;
}

StatusOr<TaskReport> Reference::Prepare() {
  std::vector<v1::LaunchPlan> stored;
  if (terms_.has_result_plan()) stored.push_back(terms_.result_plan());
  for (const worker::Planned& planned : terms_.stored_plans()) {
    if (PlanKey("", planned.plan().dialect()) ==
        PlanKey("", in_.programs[0].dialect.value_or(Dialect())))
      stored.push_back(planned.plan());
  }
  standard_ = cache_.standards.Find(KeyOf(stored));
  if (standard_ == nullptr) {
    StatusOr<Standard> made = MakeStandard();
    if (IsFaultOfRequest(made.status())) return Refusal(made.status());
    RETURN_IF_ERROR(made.status());
    stored.resize(terms_.has_result_plan() ? 1 : 0);
    for (const worker::MadePlan& plan : made->plans)
      stored.push_back(plan.planned().plan());
    size_t bytes = 0;
    for (const CheckTrial& trial : made->trials)
      bytes += trial.plan.SpaceUsedLong();
    standard_ = cache_.standards.Add(KeyOf(stored), *std::move(made),
                                     static_cast<int64_t>(bytes));
  }
  TaskReport report;
  if (!terms_.candidates().empty()) return report;
  for (const worker::MadePlan& plan : standard_->plans) {
    worker::MadePlan& made = *report.add_plans() = plan;
    made.set_kernel_id(kernel().id);
    made.set_requested_size(SizeName(kernel().sizes.at(0)));
  }
  const StatusOr<v1::ReferenceRun> event = Event();
  if (!event.ok() && !absl::IsUnavailable(event.status()) &&
      !absl::IsCancelled(event.status()))
    return Refusal(event.status());
  ASSIGN_OR_RETURN(*report.mutable_reference(), event);
  return report;
}

std::string Reference::KeyOf(const std::vector<v1::LaunchPlan>& plans) const {
  std::string terms = fmt::format(
      "{} {} {} {} {} {} {}",
      LaunchDigest(in_.settings.launch(), in_.settings.hints()),
      int{in_.settings.inputs()}, terms_.seeds(), terms_.only_given_sizes(),
      terms_.only_reference(), in_.settings.timeout_seconds(),
      Join({terms_.outputs().begin(), terms_.outputs().end()}, ","));
  for (v1::LaunchPlan plan : plans) {
    DropDataContent(plan);
    terms += plan.SerializeAsString();
  }
  return oracle_.Key(terms);
}

StatusOr<Standard> Reference::MakeStandard() {
  Standard standard;
  ASSIGN_OR_RETURN(const v1::LaunchSpec bound, FindPlans(standard));
  const std::vector<CheckTrial> planned = std::exchange(standard.trials, {});
  const v1::LaunchPlan& first = planned.front().plan;
  StepTraits traits(runner_.steps().size());
  if (!terms_.only_reference()) {
    ASSIGN_OR_RETURN(traits, simulator_.Describe(first));
  }
  const std::vector<KernelInput> untyped = InputsOf(first, traits, bound);
  standard.latitude = LatitudeOf(first, bound, traits, untyped);
  const std::vector<BufferRole> roles = RolesOfBuffers(first, traits);
  standard.trials = {planned.front()};
  RETURN_IF_ERROR(ChooseOutputs(roles, standard));
  if (terms_.only_reference()) return standard;

  standard.trials.clear();
  for (const CheckTrial& trial : planned)
    RETURN_IF_ERROR(AddPlannedTrial(trial.plan, traits, untyped, standard));
  standard.host = standard.trials.front().plan;
  standard.inputs = InputsOf(standard.host, traits, bound);
  standard.fresh = FreshInputsOf(standard.host, standard.inputs);
  standard.keeps_state =
      std::ranges::any_of(traits, &worker::KernelTraits::keeps_state);
  RETURN_IF_ERROR(CheckOutput(standard));

  std::vector<int32_t> scratch;
  const worker::Workload workload = WorkloadOf(first);
  for (int place = 0; place < workload.buffers_size(); ++place) {
    if (roles[static_cast<size_t>(place)] == BufferRole::kIntermediate)
      scratch.push_back(workload.buffers(place).content().random_stream());
  }
  TrialSearch search = SearchFor(standard);
  ASSIGN_OR_RETURN(standard.baseline, search.FindBaseline(scratch));
  ASSIGN_OR_RETURN(const std::vector<CheckTrial> shapes, search.FindShapes());
  // A tiny shape has too few elements to meet a family's rare numbers.
  if (!shapes.empty() && WorkItemsOf(shapes.front().plan) >=
                             std::min<int64_t>(WorkItemsOf(first) / 4, 256))
    standard.host = shapes.front().plan;
  ASSIGN_OR_RETURN(const std::vector<CheckTrial> more,
                   search.FindInputs(shapes));
  standard.trials.insert(standard.trials.end(), more.begin(), more.end());
  return standard;
}

StatusOr<v1::LaunchSpec> Reference::FindPlans(Standard& standard) {
  ASSIGN_OR_RETURN(const std::optional<Ending> refusal, runner_.Admit());
  if (refusal) return Unfit(*refusal);
  if (terms_.has_result_plan()) {
    ASSIGN_OR_RETURN(
        const Simulation simulation,
        simulator_.Simulate(terms_.result_plan(), {kWholeInstructions}));
    const v1::LaunchCheck& check = simulation.plan().check();
    if (!check.invalid_access().empty())
      return Unfit({v1::OUT_OF_BOUNDS, check.invalid_access()});
    ASSIGN_OR_RETURN(const Ending ending, runner_.Observe(simulation.planned));
    if (ending.outcome != v1::PASS &&
        (ending.outcome != v1::NONDETERMINISTIC || !check.race().empty()))
      return Unfit(ending);
    standard.trials.push_back({simulation.plan()});
    v1::LaunchSpec bound;
    bound.set_captured(is_captured());
    return bound;
  }
  for (int i = 0; i < (is_captured() ? 1 : terms_.seeds()); ++i) {
    ASSIGN_OR_RETURN(
        const v1::Result result,
        runner_.Drive(in_.settings.seed() + i, terms_.stored_plans()));
    const v1::Outcome outcome = result.outcome();
    // The last bits of an atomic sum vary. CheckOutput() sees whether that is
    // all.
    const bool may_vary = outcome == v1::NONDETERMINISTIC &&
                          !result.has_race() && !terms_.only_reference();
    if (!may_vary && (!HasOutput(outcome) ||
                      (outcome == v1::NO_OUTPUT && !terms_.only_reference())))
      return Unfit({outcome, result.detail()});
    standard.trials.push_back({result.plan()});
    worker::Planned& planned = *standard.plans.emplace_back().mutable_planned();
    planned.set_planner_version(result.planner_version());
    DropDataContent(*planned.mutable_plan() = result.plan());
  }
  ASSIGN_OR_RETURN(
      const worker::PlanRequest request,
      PlanRequestFor(in_.programs, runner_.steps(), in_.settings, in_.limits));
  return request.launch();
}

// The planner's launch gets the types of its accesses, and buffers that are
// long enough for either side of a branch on the data, if it stays valid so.
Status Reference::AddPlannedTrial(const v1::LaunchPlan& planned,
                                  const StepTraits& traits,
                                  const std::vector<KernelInput>& inputs,
                                  Standard& standard) {
  v1::LaunchPlan plan = WithAccessTypes(planned, traits, inputs);
  if (is_captured()) plan = WithoutStaleOutput(std::move(plan), traits, inputs);
  const bool lengthens =
      standard.latitude == Latitude::kAny &&
      std::ranges::any_of(inputs, [](const KernelInput& input) {
        return !input.is_value && input.use.decides_branch();
      });
  if (standard.latitude != Latitude::kBlind &&
      (lengthens ||
       (!is_captured() && PlanDigest(plan) != PlanDigest(planned)))) {
    ASSIGN_OR_RETURN(
        const Simulation simulation,
        simulator_.Simulate(plan, {kWholeInstructions, lengthens}));
    const v1::LaunchCheck& check = simulation.plan().check();
    const bool holds = check.invalid_access().empty() &&
                       check.checked_items() > 0 &&
                       NewFlaw(check, planned.check()).empty();
    plan = holds ? simulation.plan() : planned;
    // The planner has seen a second set of inputs too.
    *plan.mutable_check() = planned.check();
  }
  for (v1::ArgumentPlan* buffer : BuffersOf(plan))
    buffer->clear_captured_output();
  standard.trials.push_back(
      {std::move(plan), standard.trials.empty()
                            ? CheckTrial::Scrutiny::kThorough
                            : CheckTrial::Scrutiny::kIfSteered});
  return OkStatus();
}

Status Reference::ChooseOutputs(const std::vector<BufferRole>& roles,
                                Standard& standard) const {
  std::set<int> places;
  for (const std::string& name : terms_.outputs()) {
    const StatusOr<int> place = FindBuffer(standard.trials.front().plan, name);
    if (!place.ok())
      return InvalidArgument(
          "the output '{}' is no buffer or image of {}: {}", name,
          Declaration(kernel().name,
                      kernel().signature.value_or(v1::Signature())),
          MessageOf(place.status()));
    places.insert(*place);
  }
  for (int place = 0; place < std::ssize(roles); ++place) {
    const BufferRole role = roles[static_cast<size_t>(place)];
    if (places.empty()
            ? role != BufferRole::kIntermediate || terms_.only_reference()
            : places.contains(place))
      standard.compared.push_back({place, role == BufferRole::kInput});
  }
  return OkStatus();
}

Status Reference::CheckOutput(const Standard& standard) {
  const v1::LaunchPlan& plan = standard.trials.front().plan;
  Ending failure;
  ASSIGN_OR_RETURN(const auto output, oracle_.Output(plan, &failure));
  if (output == nullptr) return Unfit(failure);
  ASSIGN_OR_RETURN(const Written written,
                   SearchFor(standard).CountOutput(plan, *output));
  if (written.finite == 0) {
    return FailedPrecondition(
        "at {} the reference writes no finite number to the buffers that are "
        "compared, so a match would mean nothing",
        SizeName(kernel().sizes.at(0)));
  }
  constexpr int kRepeats = 3;
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    ASSIGN_OR_RETURN(const Replay again, runner_.Run(plan));
    if (again.failure) return Unfit(*again.failure);
    ASSIGN_OR_RETURN(
        const Agreement agreement,
        oracle_.Compare(plan, WithThemselves(standard.compared), again.output));
    if (const auto& difference = agreement.comparison.difference)
      return Unfit({v1::NONDETERMINISTIC,
                    "in a second run on the same input, " +
                        DescribeDifference(*difference,
                                           agreement.comparison.worst_error)});
  }
  return OkStatus();
}

StatusOr<v1::ReferenceRun> Reference::Event() {
  const v1::LaunchPlan& plan = standard_->trials.front().plan;
  v1::ReferenceRun event;
  event.set_static_features_id(kernel().id);
  event.set_opencl_env(in_.device.name());
  DropDataContent(*event.mutable_plan() = plan);
  if (!terms_.return_outputs()) return event;
  int64_t bytes = 0;
  const worker::Workload workload = WorkloadOf(plan);
  for (const ComparedBuffer& buffer : standard_->compared)
    bytes += BufferBytes(workload.buffers(buffer.place).content());
  if (bytes > in_.limits.launch_data_bytes)
    return OverLimit(in_.limits, &Limits::launch_data_bytes,
                     "the output to return, " + ReadableBytes(bytes) + ",");
  Ending failure;
  ASSIGN_OR_RETURN(const auto output, oracle_.Output(plan, &failure));
  if (output == nullptr) return Unfit(failure);
  *event.mutable_outputs() =
      NamedBuffers(plan, WithThemselves(standard_->compared), *output);
  return event;
}

Status Reference::Unfit(const Ending& ending) const {
  return FailedPrecondition("the reference ends in {} at {} on {}: {}",
                            v1::Outcome_Name(ending.outcome),
                            SizeName(kernel().sizes.at(0)), in_.device.name(),
                            ending.detail);
}

}  // namespace clharvest
