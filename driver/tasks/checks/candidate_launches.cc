#include "driver/tasks/checks/candidate_launches.h"

#include <algorithm>
#include <cmath>

#include "driver/judging/own_launch.h"
#include "driver/planner/plan_check.h"
#include "driver/tasks/checks/trial_search.h"
#include "model/launch/workload.h"

namespace clharvest {
namespace {

using Scrutiny = CheckTrial::Scrutiny;

// A candidate's budgets for one simulation at another shape, and on other data.
constexpr int64_t kBriefInstructions = 40'000;
constexpr int64_t kSteeredInstructions = 15'000;
// Each may take seconds.
constexpr int kMostLongTries = 4;

}  // namespace

CandidateLaunches::CandidateLaunches(const Standard& standard,
                                     const StepKernels& steps,
                                     const v1::LaunchSpec& own,
                                     TrialSimulator& simulator)
    : standard_(standard), own_(own), simulator_(simulator) {
  for (const StepKernel& step : steps)
    kernels_.push_back({step.name, step.signature.value()});
  misfit_ = Borrow(standard.trials.front()).misfit;
  std::vector<std::packaged_task<StatusOr<CandidateLaunch>(bool&)>> work;
  for (const CheckTrial& trial : standard.trials) {
    work.emplace_back([this, &trial](bool& goes_on) {
      StatusOr<CandidateLaunch> launch = For(trial);
      goes_on = launch.ok() && launch->misfit.empty() && !launch->failure;
      return launch;
    });
    launches_.push_back(work.back().get_future());
  }
  ahead_ = std::jthread(
      [work = std::move(work)](const std::stop_token& stop) mutable {
        bool goes_on = true;
        for (size_t i = 0; i < work.size() && std::exchange(goes_on, false) &&
                           !stop.stop_requested();
             ++i)
          work[i](goes_on);
      });
}

StatusOr<CandidateLaunch> CandidateLaunches::Next() {
  return launches_.at(next_++).get();
}

void CandidateLaunches::Finish() {
  if (ahead_.joinable()) ahead_.join();
}

StatusOr<CandidateLaunch> CandidateLaunches::For(const CheckTrial& trial) {
  CandidateLaunch launch = Borrow(trial);
  if (launch.is_skipped || !launch.misfit.empty() || launch.failure)
    return launch;
  v1::LaunchPlan& plan = *launch.planned.mutable_plan();
  if (!is_described_) RETURN_IF_ERROR(Describe(plan));
  if (TakeEarlier(trial, plan)) return launch;
  const bool is_long = trial.scrutiny == Scrutiny::kBrief && long_tries_ > 0;
  const int64_t instructions =
      trial.scrutiny == Scrutiny::kThorough || is_long ? kWholeInstructions
      : trial.scrutiny == Scrutiny::kBrief             ? kBriefInstructions
                                                       : kSteeredInstructions;
  ASSIGN_OR_RETURN(Simulation simulation,
                   simulator_.Simulate(plan, {instructions}));
  const bool is_checked = simulation.plan().check().checked_items() > 0;
  if (simulated_.empty() && !is_checked) long_tries_ = kMostLongTries;
  if (is_long) long_tries_ = is_checked ? 0 : long_tries_ - 1;
  simulated_.try_emplace(trial.shape, simulation.plan());
  launch.planned = std::move(simulation.planned);
  const v1::LaunchCheck& check = launch.planned.plan().check();
  if (!check.invalid_access().empty()) {
    launch.failure = {v1::OUT_OF_BOUNDS, check.invalid_access()};
  } else if (const std::string flaw = NewFlaw(check, standard_.baseline.check);
             !flaw.empty()) {
    launch.failure = {v1::NONDETERMINISTIC, flaw};
  }
  return launch;
}

CandidateLaunch CandidateLaunches::Borrow(const CheckTrial& trial) const {
  const StatusOr<v1::LaunchSpec> own = ResolveFormulas(own_, trial.plan);
  if (!own.ok())
    return {.failure = Ending{v1::INVALID_DYNAMIC_PARAMS,
                              "in its own launch, " + MessageOf(own.status())}};
  StatusOr<Loan> loan = BorrowLaunch(trial.plan, kernels_, *own,
                                     BoundedDimensions(standard_.inputs));
  if (!loan.ok()) return {.misfit = MessageOf(loan.status())};
  CandidateLaunch launch{.is_skipped =
                             loan->is_indivisible && !trial.shape.empty()};
  for (const std::string& name : trial.changed_values) {
    if (!loan->withheld.contains(name)) continue;
    launch.untaken.push_back(name);
    for (const KernelInput& input : standard_.inputs)
      launch.is_skipped |=
          input.is_given && input.is_value &&
          ArgumentOf(trial.plan, input).argument().name() == name;
  }
  if (launch.is_skipped) return launch;
  for (const ComparedBuffer& buffer : standard_.compared) {
    const int place = loan->places.at(static_cast<size_t>(buffer.place));
    if (place >= 0) {
      launch.pairs.push_back({buffer, place});
    } else if (!buffer.is_input) {
      return {.misfit = fmt::format(
                  "it is not given the reference's output '{}'; name a "
                  "parameter so, or narrow the outputs",
                  WorkloadOf(trial.plan).buffers(buffer.place).name())};
    }
  }
  *launch.planned.mutable_plan() = std::move(loan->plan);
  return launch;
}

Status CandidateLaunches::Describe(const v1::LaunchPlan& plan) {
  ASSIGN_OR_RETURN(const StepTraits traits, simulator_.Describe(plan));
  is_described_ = true;
  inputs_ = InputsOf(plan, traits, {});
  keeps_state_ =
      std::ranges::any_of(traits, &worker::KernelTraits::keeps_state);
  is_steered_ = std::ranges::any_of(inputs_, [](const KernelInput& input) {
    return !input.is_value &&
           (input.use.decides_branch() || input.use.picks_address());
  });
  return OkStatus();
}

bool CandidateLaunches::TakeEarlier(const CheckTrial& trial,
                                    v1::LaunchPlan& plan) const {
  const auto earlier = simulated_.find(trial.shape);
  if (earlier == simulated_.end() || trial.scrutiny == Scrutiny::kThorough ||
      trial.scrutiny == Scrutiny::kBrief)
    return false;
  const bool is_steered =
      is_steered_ ||
      std::ranges::any_of(inputs_, [&](const KernelInput& input) {
        return input.is_value &&
               (input.use.decides_branch() || input.use.picks_address()) &&
               std::islessgreater(ValueOf(plan, input),
                                  ValueOf(earlier->second, input));
      });
  bool has_open_memory = false;
  for (int step = 0; step < StepCount(plan); ++step) {
    for (const v1::ArgumentPlan& argument : StepOf(plan, step).arguments())
      has_open_memory |= argument.argument().kind() == v1::Argument::LOCAL &&
                         argument.elements() == 0;
  }
  // Other data may need more local memory, which has no guard regions.
  if (is_steered && (trial.scrutiny == Scrutiny::kIfSteered || has_open_memory))
    return false;
  for (int step = 0; step < StepCount(plan); ++step) {
    v1::LaunchPlan& own = MutableStep(plan, step);
    for (int i = 0; i < own.arguments_size(); ++i) {
      if (own.arguments(i).argument().kind() == v1::Argument::LOCAL &&
          own.arguments(i).elements() == 0)
        own.mutable_arguments(i)->set_elements(
            StepOf(earlier->second, step).arguments(i).elements());
    }
  }
  return true;
}

}  // namespace clharvest
