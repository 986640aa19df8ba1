#include "server/judging/candidate_judge.h"

#include <algorithm>

#include "base/strings.h"
#include "driver/judging/wider_inputs.h"
#include "model/launch/launch_data.h"
#include "model/launch/launch_plan.h"
#include "model/launch/launch_size.h"
#include "model/launch/scalar_type.h"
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

}  // namespace

StatusOr<v1::ReferenceRun> CandidateJudge::Prepare(
    const v1::DynamicParams& size, const Limits& limits) {
  const v1::DriveSettings& settings = request_.settings();
  for (int i = 0; i < request_.seeds(); ++i) {
    ASSIGN_OR_RETURN(LaunchRun run, launcher_.Run(reference_, settings.launch(),
                                                  size, settings.seed() + i));
    const v1::Outcome outcome = run.result.outcome();
    // With no candidates, the caller only wants the buffers.
    if (!HasOutput(outcome) ||
        (outcome == v1::NO_OUTPUT && !request_.candidates().empty())) {
      return FailedPrecondition("the reference ends in {} at {} on {}: {}",
                                v1::Outcome_Name(outcome), SizeName(size),
                                launcher_.device().name(), run.result.detail());
    }
    if (i == 0) RETURN_IF_ERROR(ChooseOutputs(run.result.plan()));
    if (i % 2 == 1 && settings.inputs() == v1::INPUTS_AUTO)
      RETURN_IF_ERROR(Widen(run));
    runs_.push_back(std::move(run));
  }
  const v1::LaunchPlan& plan = runs_.front().result.plan();
  if (!request_.candidates().empty() &&
      CountWritten(plan, runs_.front().output, compared_).finite == 0) {
    return FailedPrecondition(
        "at {} the reference writes no finite number to the buffers that are "
        "compared, so a match would mean nothing",
        SizeName(size));
  }
  int64_t bytes = 0;
  for (const int position : compared_)
    bytes += BufferBytes(plan.arguments(position));
  if (request_.return_outputs() && bytes > limits.launch_data_bytes) {
    return OverLimit(limits, &Limits::launch_data_bytes,
                     "the output to return, " + ReadableBytes(bytes) + ",");
  }
  v1::ReferenceRun event;
  event.set_static_features_id(reference_.kernel.id());
  event.set_opencl_env(launcher_.device().name());
  DropDataContent(*event.mutable_plan() = plan);
  *event.mutable_outputs() = Buffers(runs_.front());
  return event;
}

StatusOr<v1::JudgedCandidate> CandidateJudge::Judge(
    const CandidateKernel& candidate) const {
  if (!candidate.ambiguity.empty())
    return SignatureMismatch(candidate.ambiguity, request_.settings().seed());
  v1::JudgedCandidate judged;
  v1::CandidateVerdict& verdict = *judged.mutable_verdict();
  verdict.set_verdict(v1::MATCH);
  for (const LaunchRun& reference : runs_) {
    const v1::LaunchPlan& plan = reference.result.plan();
    const StatusOr<LaunchRun> run =
        launcher_.RunOn(plan, candidate.stored, candidate.own_launch);
    if (absl::IsInvalidArgument(run.status()))
      return SignatureMismatch(MessageOf(run.status()), plan.seed());
    RETURN_IF_ERROR(run.status());
    const v1::CandidateVerdict before = verdict;
    RecordRun(run->result, verdict);
    verdict.set_seed(plan.seed());
    if (HasOutput(run->result.outcome())) {
      Compare(reference, *run, verdict);
      if (verdict.verdict() == v1::MATCH && run->result.has_race() &&
          !reference.result.has_race()) {
        Fail(v1::NONDETERMINISTIC,
             "it matched this time, but " + run->result.detail(), verdict);
      } else if (reference.result.has_race() && !run->result.has_race()) {
        verdict.set_detail(verdict.detail() +
                           (verdict.detail().empty() ? "" : "; ") +
                           "the reference has a data race");
      }
    } else {
      verdict.set_verdict(v1::FAILED);
      verdict.clear_worst_error();
    }
    const bool matches = verdict.verdict() == v1::MATCH;
    if (!matches || before.seeds_matched() == 0)
      *judged.mutable_outputs() = Buffers(*run);
    if (!matches) return judged;
    if (before.seeds_matched() > 0) {
      // A match is told by its first seed.
      verdict.set_seed(before.seed());
      *verdict.mutable_plan() = before.plan();
      if (before.has_race()) verdict.set_has_race(true);
    }
    verdict.set_seeds_matched(before.seeds_matched() + 1);
  }
  RETURN_IF_ERROR(Time(candidate, verdict));
  return judged;
}

Status CandidateJudge::Widen(LaunchRun& run) const {
  const v1::LaunchPlan& plan = run.result.plan();
  v1::LaunchSpec own;
  for (int i = 0; i < plan.arguments_size(); ++i) {
    if (plan.arguments(i).argument().kind() != v1::Argument::LOCAL) continue;
    v1::ArgumentSpec& buffer = *own.add_arguments();
    buffer.set_position(i);
    buffer.set_elements(plan.arguments(i).elements());
  }
  StatusOr<LaunchRun> wide =
      launcher_.RunOn(WithWiderInputs(plan), reference_, own);
  if (!wide.ok())
    return absl::IsInvalidArgument(wide.status()) ? OkStatus() : wide.status();
  const v1::Result& result = wide->result;
  if (result.outcome() != run.result.outcome() ||
      result.has_race() != run.result.has_race() ||
      result.plan().check().notes_size() > plan.check().notes_size())
    return OkStatus();
  const Written written = CountWritten(result.plan(), wide->output, compared_);
  if (written.finite > 0 &&
      written.not_finite <=
          CountWritten(plan, run.output, compared_).not_finite)
    run = *std::move(wide);
  return OkStatus();
}

Status CandidateJudge::ChooseOutputs(const v1::LaunchPlan& plan) {
  const std::vector<int> buffers = BufferPositions(plan);
  if (request_.outputs().empty()) compared_ = buffers;
  for (const std::string& name : request_.outputs()) {
    const auto found = std::ranges::find_if(buffers, [&](int position) {
      return plan.arguments(position).argument().name() == name ||
             ParseInteger(name) == position;
    });
    if (found == buffers.end()) {
      return InvalidArgument("the output '{}' is no buffer or image of {}",
                             name,
                             Declaration(reference_.kernel.kernel_name(),
                                         reference_.kernel.signature()));
    }
    if (std::ranges::count(compared_, *found) == 0) compared_.push_back(*found);
  }
  return OkStatus();
}

void CandidateJudge::Compare(const LaunchRun& reference, const LaunchRun& run,
                             v1::CandidateVerdict& verdict) const {
  const auto [difference, worst_error] =
      CompareOutputs(reference.result.plan(), reference.output, run.output,
                     request_.tolerance(), compared_);
  verdict.set_worst_error(std::max(verdict.worst_error(), worst_error));
  if (!difference) return;
  verdict.set_verdict(v1::MISMATCH);
  verdict.set_detail(DescribeDifference(*difference, worst_error));
  verdict.set_argument(difference->argument);
  verdict.set_element(difference->element);
  verdict.set_expected(difference->expected);
  verdict.set_actual(difference->actual);
}

Status CandidateJudge::Time(const CandidateKernel& candidate,
                            v1::CandidateVerdict& verdict) const {
  const PlannedKernel first{reference_.program, reference_.kernel.kernel_name(),
                            runs_.front().result.plan()};
  const PlannedKernel second{candidate.stored.program,
                             candidate.stored.kernel.kernel_name(),
                             verdict.plan()};
  ASSIGN_OR_RETURN(const Replay replay, launcher_.RunAgain({&first, &second}));
  if (replay.failure) {
    Fail(replay.failure->outcome,
         "while it was timed in turn with the reference, " +
             replay.failure->detail,
         verdict);
    return OkStatus();
  }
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
  return OkStatus();
}

// Under the reference's names.
google::protobuf::RepeatedPtrField<v1::OutputBuffer> CandidateJudge::Buffers(
    const LaunchRun& run) const {
  google::protobuf::RepeatedPtrField<v1::OutputBuffer> buffers;
  const v1::LaunchPlan& plan = runs_.front().result.plan();
  const std::vector<int> positions = BufferPositions(plan);
  for (size_t i = 0; request_.return_outputs() && i < run.output.size(); ++i) {
    if (std::ranges::count(compared_, positions[i]) == 0) continue;
    v1::OutputBuffer& buffer = *buffers.Add();
    *buffer.mutable_argument() = plan.arguments(positions[i]).argument();
    *buffer.mutable_image_shape() = plan.arguments(positions[i]).image_shape();
    buffer.set_content(run.output[i]);
  }
  return buffers;
}

}  // namespace clharvest
