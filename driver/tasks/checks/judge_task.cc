#include "driver/tasks/checks/judge_task.h"

#include <fmt/format.h>

#include <deque>
#include <optional>

#include "base/strings.h"
#include "base/version.h"
#include "driver/tasks/checks/candidate_judge.h"
#include "driver/tasks/checks/tuning_final.h"
#include "model/launch/launch_size.h"
#include "model/launch/workload.h"

namespace clharvest {
namespace {

StatusOr<StepKernels> StepsOfProgram(const TaskContext& context,
                                     size_t program) {
  return StepKernelsOf(context.programs, program,
                       context.programs.at(program).kernels.at(0));
}

// Adds what a row of tunings has beside a check's.
void DescribeVariant(const CandidateJudge& judge, const Standard& standard,
                     v1::CandidateVerdict& verdict) {
  verdict.set_standing(judge.matches() ? v1::CandidateVerdict::SCREENED
                                       : v1::CandidateVerdict::REJECTED);
  if (judge.matches())
    verdict.set_times_ns(fmt::format("[{}]", fmt::join(judge.Times(), ",")));
  const auto& warnings = standard.trials.front().plan.check().warnings();
  verdict.set_plan_warnings(Join({warnings.begin(), warnings.end()}, "; "));
  const v1::LaunchPlan& step = StepOf(verdict.plan(), 0);
  if (step.local_shape().empty() || step.runtime_picks_group()) return;
  verdict.set_group_shape(ShapeName(step.local_shape()));
  verdict.set_wgsize(ShapeVolume(step.local_shape()));
}

v1::JudgedCandidate RowOf(const TaskContext& context,
                          const worker::Judging::Candidate& candidate,
                          v1::JudgedCandidate judged) {
  const v1::Device& device = context.device;
  judged.set_index(candidate.verdict().candidate_index());
  v1::CandidateVerdict& verdict = *judged.mutable_verdict();
  verdict.MergeFrom(candidate.verdict());
  verdict.set_timing(context.settings.timing());
  verdict.set_pinned(context.settings.pinned());
  verdict.set_instance(device.instance());
  verdict.set_opencl_env(device.name());
  verdict.set_hostname(device.hostname());
  if (device.has_runtime_variables())
    *verdict.mutable_runtime_variables() = device.runtime_variables();
  verdict.set_runtime_digest(device.runtime_digest());
  verdict.set_clharvest_version(Version());
  return judged;
}

}  // namespace

StatusOr<TaskReport> RunJudgeTask(const TaskContext& context,
                                  const worker::Judging& terms,
                                  TaskBuilds& builds,
                                  IdlePool<CheckerProcess>& idle_checkers,
                                  ReferenceCache& cache,
                                  const FindingSink& sink) {
  TaskReport report;
  std::optional<Reference> reference;
  if (terms.examples().empty()) {
    ASSIGN_OR_RETURN(const StepKernels steps, StepsOfProgram(context, 0));
    ASSIGN_OR_RETURN(
        report,
        reference.emplace(context, terms, builds, steps, idle_checkers, cache)
            .Prepare());
    if (report.refusal_code() != 0) return report;
  }
  size_t program =
      context.programs.size() - static_cast<size_t>(terms.candidates_size());
  // A final holds all its candidates at once, and any other task one at a time.
  const int together = terms.is_final() ? terms.candidates_size() : 1;
  for (int first = 0; first < terms.candidates_size(); first += together) {
    std::deque<StepKernels> steps;
    std::deque<CandidateJudge> judges;
    for (int i = first; i < first + together; ++i) {
      const worker::Judging::Candidate& candidate = terms.candidates(i);
      ASSIGN_OR_RETURN(steps.emplace_back(),
                       StepsOfProgram(context, program++));
      CandidateJudge& judge = judges.emplace_back(
          context, terms, builds, steps.back(), candidate.launch(),
          reference ? &*reference : nullptr, idle_checkers, cache);
      if (candidate.ambiguity().empty()) {
        RETURN_IF_ERROR(judge.Try());
      } else {
        judge.Misfit(candidate.ambiguity());
      }
    }
    std::vector<v1::CandidateVerdict::Standing> standings;
    if (terms.is_final()) {
      ASSIGN_OR_RETURN(standings, RunFinal(judges, context.settings.runs()));
    } else if (judges.front().matches()) {
      RETURN_IF_ERROR(judges.front().Time(context.settings.runs()));
    }
    Findings findings;
    for (size_t i = 0; i < judges.size(); ++i) {
      const worker::Judging::Candidate& candidate =
          terms.candidates(first + static_cast<int>(i));
      v1::JudgedCandidate judged = judges[i].judged();
      if (reference && candidate.verdict().has_variant())
        DescribeVariant(judges[i], reference->standard(),
                        *judged.mutable_verdict());
      if (terms.is_final())
        judged.mutable_verdict()->set_standing(standings[i]);
      findings.verdicts.push_back(RowOf(context, candidate, std::move(judged)));
    }
    RETURN_IF_ERROR(sink(std::move(findings)));
  }
  return report;
}

}  // namespace clharvest
