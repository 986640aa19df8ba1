#include "driver/tasks/checks/candidate_judge.h"

#include <algorithm>

#include "base/version.h"
#include "driver/judging/outcome_rules.h"
#include "driver/tasks/checks/reference.h"
#include "driver/tasks/replay.h"
#include "model/statistics.h"

namespace clharvest {
namespace {

// Many candidates are checked at a time, and at 95% one in twenty that are no
// faster would seem to differ.
constexpr double kSpeedUpConfidence = 0.99;

void Fail(v1::Outcome outcome, const std::string& detail,
          v1::CandidateVerdict& verdict) {
  verdict.set_verdict(v1::FAILED);
  verdict.set_outcome(outcome);
  verdict.set_detail(detail);
}

v1::JudgedCandidate SignatureMismatch(const std::string& why, int64_t seed) {
  v1::JudgedCandidate judged;
  judged.mutable_verdict()->set_verdict(v1::SIGNATURE_MISMATCH);
  judged.mutable_verdict()->set_detail(why);
  judged.mutable_verdict()->set_seed(seed);
  return judged;
}

void RecordRun(const v1::Result& result, v1::CandidateVerdict& verdict) {
  verdict.set_outcome(result.outcome());
  verdict.set_detail(result.detail());
  verdict.set_memory_check(result.memory_check());
  if (result.has_has_race()) verdict.set_has_race(result.has_race());
  if (result.has_plan()) *verdict.mutable_plan() = result.plan();
}

void RecordSpeedUp(const Replay& replay, v1::CandidateVerdict& verdict) {
  std::vector<int64_t> theirs;
  std::vector<int64_t> ours;
  std::vector<double> ratios;
  for (size_t i = 0; i < replay.first.size(); ++i) {
    theirs.push_back(replay.first[i].kernel_time_ns());
    ours.push_back(std::max<int64_t>(replay.second[i].kernel_time_ns(), 1));
    ratios.push_back(static_cast<double>(theirs.back()) /
                     static_cast<double>(ours.back()));
  }
  const MedianEstimate speedup = EstimateMedian(ratios, kSpeedUpConfidence);
  verdict.set_speedup(speedup.median);
  if (speedup.low) {
    verdict.set_speedup_low(*speedup.low);
    verdict.set_speedup_high(*speedup.high);
  }
  verdict.set_reference_time_ns(Summarize(theirs).median);
  verdict.set_candidate_time_ns(Summarize(ours).median);
  verdict.set_run_count(std::ssize(ratios));
  verdict.set_launch_floor_ns(replay.launch_floor_ns);
  verdict.set_clock(replay.clock);
}

// The judging of one candidate.
struct CandidateJudge {
  const TaskContext& in;
  const worker::Judging& terms;
  TaskBuilds& builds;
  const Reference& reference;
  size_t program;

  // Returns the part of the verdict that does not come from the request.
  StatusOr<v1::JudgedCandidate> Judge(KernelLauncher& launcher,
                                      const v1::LaunchSpec& own) const {
    v1::JudgedCandidate judged;
    v1::CandidateVerdict& verdict = *judged.mutable_verdict();
    verdict.set_verdict(v1::MATCH);
    for (const LaunchRun& expected : reference.runs()) {
      const v1::LaunchPlan& plan = expected.result.plan();
      const StatusOr<LaunchRun> run = launcher.RunOn(plan, own);
      if (absl::IsInvalidArgument(run.status()))
        return SignatureMismatch(MessageOf(run.status()), plan.seed());
      RETURN_IF_ERROR(run.status());
      const v1::CandidateVerdict before = verdict;
      RecordRun(run->result, verdict);
      verdict.set_seed(plan.seed());
      Compare(expected, *run, verdict);
      const bool matches = verdict.verdict() == v1::MATCH;
      if (!matches || before.seeds_matched() == 0)
        *judged.mutable_outputs() = reference.Buffers(*run);
      if (!matches) return judged;
      if (before.seeds_matched() > 0) {
        // A match is told by its first seed.
        verdict.set_seed(before.seed());
        *verdict.mutable_plan() = before.plan();
        if (before.has_race()) verdict.set_has_race(true);
      }
      verdict.set_seeds_matched(before.seeds_matched() + 1);
    }
    RETURN_IF_ERROR(Time(verdict));
    return judged;
  }

  void Compare(const LaunchRun& expected, const LaunchRun& run,
               v1::CandidateVerdict& verdict) const {
    if (!HasOutput(run.result.outcome())) {
      verdict.set_verdict(v1::FAILED);
      verdict.clear_worst_error();
      return;
    }
    const v1::LaunchPlan& plan = expected.result.plan();
    const auto [difference, worst_error] =
        CompareOutputs(plan, reference.files(), expected.output, run.output,
                       terms.tolerance(), reference.compared());
    verdict.set_worst_error(std::max(verdict.worst_error(), worst_error));
    if (difference) {
      verdict.set_verdict(v1::MISMATCH);
      verdict.set_detail(DescribeDifference(*difference, worst_error));
      verdict.set_argument(difference->argument);
      verdict.set_element(difference->element);
      verdict.set_expected(difference->expected);
      verdict.set_actual(difference->actual);
    }
    const bool reference_races = !plan.check().race().empty();
    if (!difference && run.result.has_race() && !reference_races) {
      Fail(v1::NONDETERMINISTIC,
           "it matched this time, but " + run.result.detail(), verdict);
    } else if (reference_races && !run.result.has_race()) {
      verdict.set_detail(verdict.detail() +
                         (verdict.detail().empty() ? "" : "; ") +
                         "the reference has a data race");
    }
  }

  Status Time(v1::CandidateVerdict& verdict) const {
    ASSIGN_OR_RETURN(const Replay replay,
                     RunReplay(in, builds,
                               {{0, reference.runs().front().result.plan()},
                                {program, verdict.plan()}}));
    if (replay.failure) {
      Fail(replay.failure->outcome,
           "while it was timed in turn with the reference, " +
               replay.failure->detail,
           verdict);
    } else {
      RecordSpeedUp(replay, verdict);
    }
    return OkStatus();
  }
};

void RecordConditions(const TaskContext& context,
                      v1::CandidateVerdict& verdict) {
  const v1::Device& device = context.device;
  verdict.set_timing(context.settings.timing());
  verdict.set_pinned(context.settings.pinned());
  verdict.set_instance(device.instance());
  verdict.set_opencl_env(device.name());
  verdict.set_hostname(device.hostname());
  if (device.has_runtime_variables())
    *verdict.mutable_runtime_variables() = device.runtime_variables();
  verdict.set_runtime_digest(device.runtime_digest());
  verdict.set_clharvest_version(Version());
}

}  // namespace

StatusOr<TaskReport> RunJudgeTask(const TaskContext& context,
                                  const worker::Judging& terms,
                                  TaskBuilds& builds,
                                  IdlePool<CheckerProcess>& idle_checkers,
                                  const FindingSink& sink) {
  Reference reference(context, terms, builds);
  ASSIGN_OR_RETURN(const TaskReport report, reference.Prepare(idle_checkers));
  if (report.refusal_code() != 0) return report;
  size_t program = 0;
  for (const worker::Judging::Candidate& candidate : terms.candidates()) {
    KernelLauncher launcher(context, builds, ++program, idle_checkers);
    const CandidateJudge judge{context, terms, builds, reference, program};
    v1::JudgedCandidate judged =
        SignatureMismatch(candidate.ambiguity(), context.settings.seed());
    if (candidate.ambiguity().empty()) {
      ASSIGN_OR_RETURN(judged, judge.Judge(launcher, candidate.launch()));
    }
    judged.set_index(candidate.verdict().candidate_index());
    judged.mutable_verdict()->MergeFrom(candidate.verdict());
    RecordConditions(context, *judged.mutable_verdict());
    RETURN_IF_ERROR(sink({.verdicts = {std::move(judged)}}));
  }
  return report;
}

}  // namespace clharvest
