#include "driver/tasks/checks/candidate_judge.h"

#include <algorithm>
#include <chrono>

#include "base/strings.h"
#include "driver/judging/outcome_rules.h"
#include "driver/judging/own_launch.h"
#include "driver/tasks/checks/examples.h"
#include "model/statistics.h"

namespace clharvest {
namespace {

// Many candidates are checked at a time, and at 95% one in twenty that are no
// faster would seem to differ.
constexpr double kSpeedUpConfidence = 0.99;
// The family of the inputs of timed runs.
constexpr const char* kTimedFamily = "timed";
// If the reference is invalid on fresh inputs so often, the rest of the runs
// take the planned ones.
constexpr int kMostInvalidPairs = 3;

std::string SignaturesOf(const StepKernels& steps) {
  std::string signatures;
  for (const StepKernel& step : steps)
    signatures += step.signature ? step.signature->SerializeAsString() : "?";
  return signatures;
}

std::vector<int64_t> KernelTimes(const std::vector<v1::Sample>& samples) {
  std::vector<int64_t> times(samples.size());
  std::ranges::transform(samples, times.begin(), &v1::Sample::kernel_time_ns);
  return times;
}

int64_t MedianTime(const std::vector<v1::Sample>& samples) {
  return Summarize(KernelTimes(samples)).median;
}

std::vector<double> RatiosOfTimes(const std::vector<v1::Sample>& first,
                                  const std::vector<v1::Sample>& second) {
  std::vector<double> ratios;
  for (size_t i = 0; i < std::min(first.size(), second.size()); ++i)
    ratios.push_back(static_cast<double>(first[i].kernel_time_ns()) /
                     static_cast<double>(second[i].kernel_time_ns()));
  return ratios;
}

void RecordSpeedUp(const Replay& runs, v1::CandidateVerdict& verdict) {
  verdict.set_candidate_time_ns(MedianTime(runs.candidate));
  verdict.set_run_count(std::ssize(runs.candidate));
  verdict.set_launch_floor_ns(runs.launch_floor_ns);
  verdict.set_clock(runs.clock);
  if (runs.reference.empty()) return;
  verdict.set_reference_time_ns(MedianTime(runs.reference));
  const MedianEstimate speedup = EstimateMedian(
      RatiosOfTimes(runs.reference, runs.candidate), kSpeedUpConfidence);
  verdict.set_speedup(speedup.median);
  if (speedup.low) {
    verdict.set_speedup_low(*speedup.low);
    verdict.set_speedup_high(*speedup.high);
  }
}

// A finalist may fail after some of its turns, and then has no speed-up.
void ClearTimes(v1::CandidateVerdict& verdict) {
  verdict.clear_candidate_time_ns();
  verdict.clear_reference_time_ns();
  verdict.clear_run_count();
  verdict.clear_speedup();
  verdict.clear_speedup_low();
  verdict.clear_speedup_high();
}

// Returns text such as "on the family 'zeros', at the shape 384/128 with n =
// 259, ", or nothing for the planned inputs at the given size.
std::string Where(const CheckTrial& trial) {
  std::string where;
  if (trial.family == kTimedFamily) {
    where = "in a timed run, ";
  } else if (!trial.family.empty()) {
    where = fmt::format("on the family '{}'{}{}, ", trial.family,
                        trial.described_values.empty() ? "" : " with ",
                        trial.described_values);
  }
  return where +
         (trial.shape.empty() ? "" : "at the shape " + trial.shape + ", ");
}

// Arrays come from inputs that the user knows, and the planner's are not those.
std::string NoteOnPlannedInputs(const std::vector<KernelInput>& inputs) {
  std::vector<std::string> names;
  for (const KernelInput& input : inputs) {
    if (!input.is_given) names.push_back(input.name);
  }
  return names.empty()
             ? ""
             : "\nThe launch leaves these to the planner: " + Join(names, ", ");
}

}  // namespace

CandidateJudge::CandidateJudge(const TaskContext& context,
                               const worker::Judging& terms, TaskBuilds& builds,
                               const StepKernels& steps,
                               const v1::LaunchSpec& own, Reference* reference,
                               IdlePool<CheckerProcess>& idle_checkers,
                               ReferenceCache& cache)
    : in_(context),
      terms_(terms),
      builds_(builds),
      own_(own),
      reference_(reference),
      runner_(context, builds, steps, idle_checkers),
      simulator_(context, steps, idle_checkers),
      own_simulator_(context, steps, idle_checkers),
      own_oracle_(context, terms.tolerance(), runner_, own_simulator_, cache) {
  verdict().set_verdict(v1::MATCH);
  verdict().set_seed(terms.has_result_plan() ? terms.result_plan().seed()
                                             : context.settings.seed());
  verdict().set_families_matched(0);
  verdict().set_shapes_matched(0);
}

Status CandidateJudge::Try() {
  ASSIGN_OR_RETURN(const std::unique_ptr<CandidateLaunches> launches, Begin());
  for (size_t i = 0; matches() && i < standard().trials.size(); ++i) {
    ASSIGN_OR_RETURN(const CandidateLaunch launch, launches->Next());
    RETURN_IF_ERROR(RunTrial(standard().trials[i], launch, *launches));
  }
  if (!matches() || reference_ == nullptr) return OkStatus();
  launches->Finish();
  ASSIGN_OR_RETURN(const std::vector<CheckTrial> more,
                   reference_->Search().ForCandidate(first_->planned.plan(),
                                                     launches->inputs()));
  for (size_t i = 0; matches() && i < more.size(); ++i) {
    ASSIGN_OR_RETURN(const CandidateLaunch launch, launches->For(more[i]));
    RETURN_IF_ERROR(RunTrial(more[i], launch, *launches));
  }
  return OkStatus();
}

StatusOr<std::unique_ptr<CandidateLaunches>> CandidateJudge::Begin() {
  std::unique_ptr<CandidateLaunches> launches;
  const auto start = [&] {
    launches.reset();
    launches = std::make_unique<CandidateLaunches>(standard(), runner_.steps(),
                                                   own_, simulator_);
    if (!launches->misfit().empty()) Misfit(launches->misfit());
  };
  const std::string parsed = SignaturesOf(runner_.steps());
  if (reference_ != nullptr &&
      std::ranges::all_of(runner_.steps(), [](const StepKernel& step) {
        return step.signature.has_value();
      }))
    start();
  if (!matches()) return nullptr;
  ASSIGN_OR_RETURN(const std::optional<Ending> refusal, runner_.Admit());
  if (refusal) {
    Fail(*refusal);
    return nullptr;
  }
  if (reference_ == nullptr) {
    StatusOr<Standard> examples =
        StandardOfExamples(in_, terms_, runner_, simulator_);
    if (absl::IsInvalidArgument(examples.status())) {
      Misfit(MessageOf(examples.status()));
      return nullptr;
    }
    ASSIGN_OR_RETURN(examples_, std::move(examples));
  }
  // The device may see other types than the front end did.
  if (launches == nullptr || SignaturesOf(runner_.steps()) != parsed) start();
  return launches;
}

Status CandidateJudge::RunTrial(const CheckTrial& trial,
                                const CandidateLaunch& launch,
                                CandidateLaunches& launches) {
  if (launch.is_skipped) return OkStatus();
  if (!launch.misfit.empty()) {
    Misfit(Where(trial) + launch.misfit);
    return OkStatus();
  }
  const v1::LaunchPlan& plan = launch.planned.plan();
  const v1::LaunchCheck& check = plan.check();
  if (!check.race().empty() || (!first_ && check.has_active_fraction()))
    verdict().set_has_race(!check.race().empty());
  std::optional<Ending> failure = launch.failure;
  if (!first_ && launch.planned.has_plan()) {
    first_ = launch;
    atols_.resize(launch.pairs.size());
    *verdict().mutable_plan() = plan;
    verdict().set_memory_check(MemoryCheckOf(plan));
    verdict().set_outcome(v1::PASS);
    verdict().set_detail(Join(Remarks(check), "\n"));
    if (!failure && launches.keeps_state() && !standard().keeps_state &&
        !standard().fresh.is_all)
      failure = {v1::NONDETERMINISTIC,
                 "it writes a program-scope variable, in which it could "
                 "remember the output for inputs that cannot be drawn anew"};
    if (!failure) {
      ASSIGN_OR_RETURN(const Ending ending, runner_.Observe(launch.planned));
      varies_ = ending.outcome == v1::NONDETERMINISTIC;
      if (ending.outcome != v1::PASS && !varies_) failure = ending;
    }
  }
  if (verdict().memory_check() == v1::Result::NONE &&
      check.has_active_fraction() && !trial.shape.empty()) {
    verdict().set_memory_check(v1::Result::SAMPLED);
    verdict().set_has_race(!check.race().empty());
    verdict().set_detail("memory was checked only at other shapes");
  }
  Replay replay{failure};
  if (!failure) {
    ASSIGN_OR_RETURN(replay, runner_.Run(plan));
  }
  if (replay.failure) {
    Fail(*replay.failure, &trial, &launch);
    return OkStatus();
  }
  RETURN_IF_ERROR(Compare(trial, launch, replay.output));
  if (!matches()) return OkStatus();
  if (!trial.family.empty()) families_.insert(trial.family);
  if (!trial.shape.empty()) shapes_.insert(trial.shape);
  if (trial.family.empty() && trial.shape.empty())
    verdict().set_seeds_matched(verdict().seeds_matched() + 1);
  verdict().set_families_matched(std::ssize(families_));
  verdict().set_shapes_matched(std::ssize(shapes_));
  return OkStatus();
}

Status CandidateJudge::Compare(const CheckTrial& trial,
                               const CandidateLaunch& launch,
                               const LaunchOutput& output) {
  // With arrays the oracle is the candidate, so its places are the candidate's.
  std::vector<BufferPair> pairs = launch.pairs;
  LaunchOutput arrays(trial.expected == nullptr ? 0 : output.size());
  for (BufferPair& pair : pairs) {
    if (trial.expected != nullptr)
      arrays.at(static_cast<size_t>(pair.actual)) = trial.expected->at(
          static_cast<size_t>(std::exchange(pair.buffer.place, pair.actual)));
  }
  ASSIGN_OR_RETURN(
      const Agreement agreement,
      trial.expected == nullptr
          ? oracle().Compare(trial.plan, pairs, output)
          : oracle().Compare(launch.planned.plan(), pairs, output, &arrays));
  const auto& [difference, worst_error, worst_beyond_rtol] =
      agreement.comparison;
  if (terms_.return_outputs() && (difference || judged_.outputs().empty()))
    *judged_.mutable_outputs() = NamedBuffers(trial.plan, launch.pairs, output);
  if (!difference) {
    if (!trial.shape.empty() ||
        (!trial.family.empty() && trial.family != kTimedFamily))
      return OkStatus();
    verdict().set_worst_error(std::max(verdict().worst_error(), worst_error));
    std::ranges::transform(atols_, agreement.atols, atols_.begin(),
                           std::ranges::max);
    return OkStatus();
  }
  ClearTimes(verdict());
  verdict().set_verdict(varies_ ? v1::FAILED : v1::MISMATCH);
  if (varies_) verdict().set_outcome(v1::NONDETERMINISTIC);
  verdict().set_worst_error(worst_error);
  verdict().set_argument(difference->argument);
  verdict().set_element(difference->element);
  verdict().set_expected(difference->expected);
  verdict().set_actual(difference->actual);
  Blame(trial, launch,
        DescribeDifference(*difference, worst_error) +
            (varies_ ? "\nTwo runs on the same input gave different outputs"
                     : "") +
            (standard().baseline.check.race().empty()
                 ? ""
                 : "\nThe reference has a data race"));
  return OkStatus();
}

Status CandidateJudge::Time(int64_t pairs) {
  using Clock = std::chrono::steady_clock;
  const CheckTrial& trial = standard().trials.front();
  std::vector<PlannedLaunch> launches = {
      {runner_.program(), first_->planned.plan()}};
  if (reference_ != nullptr) launches.push_back({0, trial.plan});
  if (!timing_)
    timing_ = {standard().fresh.streams,
               Seconds(in_.settings.timeout_seconds() / 2)};
  auto& [streams, left, runs, invalid_pairs] = *timing_;
  const int64_t wanted = std::ssize(runs.candidate) + pairs;
  for (bool is_disputed = true; is_disputed &&
                                std::ssize(runs.candidate) < wanted &&
                                (runs.candidate.empty() || left.count() > 0);) {
    if (left.count() < -in_.settings.timeout_seconds())
      return Unavailable("no pair of timed runs gave a sample");
    worker::AlternateRequest terms;
    terms.mutable_candidate()->set_runs(wanted - std::ssize(runs.candidate));
    terms.mutable_candidate()->set_budget_seconds(left.count());
    terms.mutable_fresh_streams()->Add(streams.begin(), streams.end());
    *terms.mutable_tolerance() = terms_.tolerance();
    for (size_t i = 0; i < atols_.size(); ++i) {
      worker::AlternateRequest::Compared& buffer = *terms.add_compared();
      buffer.set_candidate(first_->pairs[i].actual);
      buffer.set_reference(reference_ == nullptr
                               ? buffer.candidate()
                               : first_->pairs[i].buffer.place);
      buffer.set_atol(atols_[i]);
    }
    const Clock::time_point start = Clock::now();
    ASSIGN_OR_RETURN(Replay replay, RunInTurns(in_, builds_, launches, terms));
    if (replay.failure) {
      Fail({replay.failure->outcome,
            "while it was timed, " + replay.failure->detail});
      return OkStatus();
    }
    is_disputed = replay.disputed_secret.has_value();
    if (is_disputed) {
      ASSIGN_OR_RETURN(const bool counts, JudgeTimedRun(replay, streams));
      if (!matches()) return OkStatus();
      if (!counts && ++invalid_pairs == kMostInvalidPairs) streams.clear();
      if (!counts && !replay.candidate.empty()) replay.candidate.pop_back();
      replay.reference.resize(
          std::min(replay.reference.size(), replay.candidate.size()));
    }
    left -= Clock::now() - start;
    if (replay.candidate.empty()) continue;
    replay.candidate.insert(replay.candidate.begin(), runs.candidate.begin(),
                            runs.candidate.end());
    replay.reference.insert(replay.reference.begin(), runs.reference.begin(),
                            runs.reference.end());
    runs = std::move(replay);
  }
  RecordSpeedUp(runs, verdict());
  return OkStatus();
}

std::vector<int64_t> CandidateJudge::Times() const {
  return timing_ ? KernelTimes(timing_->runs.candidate)
                 : std::vector<int64_t>();
}

std::vector<double> CandidateJudge::RelativeTimes() const {
  return timing_
             ? RatiosOfTimes(timing_->runs.candidate, timing_->runs.reference)
             : std::vector<double>();
}

StatusOr<bool> CandidateJudge::JudgeTimedRun(const Replay& replay,
                                             std::span<const int32_t> streams) {
  CheckTrial trial = standard().trials.front();
  trial.family = kTimedFamily;
  CandidateLaunch launch = *first_;
  if (!streams.empty()) {
    Refresh(streams, *replay.disputed_secret, trial.plan);
    Refresh(streams, *replay.disputed_secret, *launch.planned.mutable_plan());
    ASSIGN_OR_RETURN(const bool is_valid,
                     reference_->Search().Allows(trial.plan));
    if (!is_valid) return false;
  }
  RETURN_IF_ERROR(Compare(trial, launch, replay.output));
  return true;
}

void CandidateJudge::Misfit(const std::string& why) {
  verdict().set_verdict(v1::SIGNATURE_MISMATCH);
  verdict().set_detail(why);
}

void CandidateJudge::Fail(const Ending& ending, const CheckTrial* trial,
                          const CandidateLaunch* launch) {
  verdict().set_verdict(v1::FAILED);
  verdict().set_outcome(ending.outcome);
  verdict().set_detail(ending.detail);
  verdict().clear_worst_error();
  ClearTimes(verdict());
  judged_.clear_outputs();
  const bool lengths_follow_data =
      trial != nullptr && ending.outcome == v1::OUT_OF_BOUNDS &&
      standard().latitude == Latitude::kAny &&
      std::ranges::any_of(standard().inputs, [](const KernelInput& input) {
        return !input.is_value && input.use.picks_address();
      });
  if (trial != nullptr)
    Blame(*trial, *launch,
          ending.detail + (lengths_follow_data
                               ? "\nA buffer is only as long as the "
                                 "reference's data reaches. If it is meant to "
                                 "be longer, give its length in --launch"
                               : ""));
}

void CandidateJudge::Blame(const CheckTrial& trial,
                           const CandidateLaunch& launch,
                           const std::string& detail) {
  verdict().set_seed(trial.plan.seed());
  verdict().set_family(trial.family);
  verdict().set_shape(trial.shape);
  verdict().set_detail(
      Where(trial) + detail +
      (reference_ == nullptr ? NoteOnPlannedInputs(standard().inputs) : "") +
      (launch.untaken.empty()
           ? ""
           : "\nIt does not take " + Join(launch.untaken, ", ") +
                 ". The reference's launch can fix a value that candidates may "
                 "assume") +
      (!trial.shape.empty() && HasFixedRange(own_)
           ? "\nIts own launch has one global size for every shape. Give an "
             "expression, such as \"ceil(n / 64) * 64\", or --only-given-sizes"
           : ""));
  if (launch.planned.has_plan())
    *verdict().mutable_plan() = launch.planned.plan();
  if (reference_ != nullptr && launch.planned.has_plan())
    *verdict().mutable_reference_plan() = trial.plan;
}

}  // namespace clharvest
