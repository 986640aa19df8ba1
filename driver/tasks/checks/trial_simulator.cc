#include "driver/tasks/checks/trial_simulator.h"

#include "driver/tasks/plans/sequence_state.h"
#include "driver/tasks/plans/task_dialects.h"
#include "model/launch/workload.h"

namespace clharvest {
namespace {

constexpr size_t kMostCheckersHeld = 4;

worker::TrialRequest TrialOf(v1::LaunchPlan step,
                             const SimulationTerms& terms) {
  worker::TrialRequest trial;
  for (int i = 0; i < step.arguments_size(); ++i) {
    const v1::ArgumentPlan& argument = step.arguments(i);
    const bool is_local = argument.argument().kind() == v1::Argument::LOCAL;
    if (is_local ? terms.lengthens || argument.elements() == 0
                 : terms.lengthens && HasOwnBuffer(argument) &&
                       argument.image_shape().empty())
      trial.add_open(i);
  }
  *trial.mutable_plan() = std::move(step);
  trial.set_instructions(terms.instructions);
  trial.set_rounding(terms.rounding);
  trial.set_rounding_seed(terms.rounding_seed);
  return trial;
}

// `step` is the one that wrote.
void AddWritten(const worker::Workload::Step& step,
                const worker::TrialReport& report, Simulation& simulation) {
  const v1::LaunchCheck& check = report.plan().check();
  if (!check.has_active_fraction() ||
      (report.written().empty() && check.active_fraction() > 0))
    simulation.written.reset();
  for (const worker::WrittenBytes& run : report.written()) {
    if (simulation.written && run.argument() >= 0 &&
        run.argument() < step.arguments_size())
      simulation.written->emplace_back(run).set_argument(
          step.arguments(run.argument()).buffer());
  }
}

}  // namespace

bool Simulation::is_whole() const {
  return plan().check().checked_items() == WorkItemsOf(plan());
}

void Overlay(const std::vector<worker::WrittenBytes>& written,
             LaunchOutput& buffers) {
  for (const worker::WrittenBytes& run : written) {
    std::string& buffer = buffers.at(static_cast<size_t>(run.argument()));
    if (run.offset() >= 0 &&
        run.offset() <= std::ssize(buffer) - std::ssize(run.content()))
      std::ranges::copy(run.content(), buffer.begin() + run.offset());
  }
}

worker::PlanRequest RequestToSimulate(const TaskContext& context,
                                      const StepKernel& kernel,
                                      const v1::LaunchPlan& step) {
  worker::PlanRequest request;
  request.set_kernel_name(kernel.name);
  // The rule under which nothing is chosen.
  request.set_inputs(v1::INPUTS_CAPTURED);
  request.set_max_launch_bytes(context.limits.launch_bytes);
  for (const v1::ArgumentPlan& argument : step.arguments()) {
    *request.mutable_signature()->add_arguments() = argument.argument();
    request.mutable_launch()->add_arguments()->set_channel_type(
        argument.argument().scalar_type());
  }
  return request;
}

StatusOr<StepTraits> TrialSimulator::Describe(const v1::LaunchPlan& plan) {
  StepTraits traits;
  for (const StepKernel& kernel : steps_) {
    const v1::LaunchPlan step =
        StepAlone(plan, static_cast<int>(traits.size()));
    ASSIGN_OR_RETURN(const auto pass, in_.machine.Share(in_.stop));
    ASSIGN_OR_RETURN(traits.emplace_back(),
                     CheckerOf(kernel).Describe(
                         RequestToSimulate(in_, kernel, step), step, in_.stop));
  }
  return traits;
}

StatusOr<Simulation> TrialSimulator::Simulate(v1::LaunchPlan plan,
                                              const SimulationTerms& terms) {
  Simulation simulation;
  if (terms.rounding != worker::TrialRequest::USUAL)
    simulation.written.emplace();
  const worker::Workload workload = WorkloadOf(plan);
  SequenceState state;
  std::vector<v1::LaunchCheck> checks;
  worker::Planned last;
  // After an invalid access, the state of the buffers is anyone's guess.
  for (int number = 0;
       number < StepCount(plan) && last.plan().check().invalid_access().empty();
       ++number) {
    const StepKernel& kernel = steps_.at(static_cast<size_t>(number));
    const worker::TrialRequest trial = TrialOf(StepAlone(plan, number), terms);
    worker::PlanRequest request = RequestToSimulate(in_, kernel, trial.plan());
    const auto& arguments = workload.steps(number).arguments();
    for (int i = 0; i < arguments.size(); ++i) {
      if (arguments[i].has_buffer())
        state.Describe(arguments[i].buffer(), 0, i, request);
    }
    ASSIGN_OR_RETURN(const auto pass, in_.machine.Share(in_.stop));
    ASSIGN_OR_RETURN(worker::TrialReport report,
                     CheckerOf(kernel).Try(request, trial, in_.stop));
    v1::LaunchPlan& step = MutableStep(plan, number);
    for (const int i : trial.open())
      step.mutable_arguments(i)->set_elements(
          report.plan().arguments(i).elements());
    *step.mutable_check() = checks.emplace_back(report.plan().check());
    AddWritten(workload.steps(number), report, simulation);
    simulation.instructions += report.instructions();
    simulation.met_undefined |= report.met_undefined();
    simulation.left_range |= report.left_range();
    simulation.could_round |= report.could_round();
    last.Clear();
    last.mutable_plan()->Swap(report.mutable_plan());
    if (report.has_expected())
      last.mutable_expected()->Swap(report.mutable_expected());
    if (IsComposite(plan)) state.Learn(plan, number, last);
  }
  if (IsComposite(plan)) {
    *plan.mutable_check() = CombineChecks(plan, checks);
    if (auto expected = state.Expected())
      *simulation.planned.mutable_expected() = *std::move(expected);
  } else if (last.has_expected()) {
    simulation.planned.mutable_expected()->Swap(last.mutable_expected());
  }
  *simulation.planned.mutable_plan() = std::move(plan);
  return simulation;
}

CheckerClient& TrialSimulator::CheckerOf(const StepKernel& kernel) {
  if (!checkers_.contains(kernel.program)) {
    if (checkers_.size() == kMostCheckersHeld)
      checkers_.erase(std::prev(checkers_.end()));
    checkers_[kernel.program] = std::make_unique<CheckerClient>(
        ProgramToSimulate(in_.programs[kernel.program]), in_.limits,
        idle_checkers_, in_.read_data);
  }
  return *checkers_.at(kernel.program);
}

}  // namespace clharvest
