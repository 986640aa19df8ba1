#include "driver/tasks/checks/judge_task.h"

#include <optional>

#include "base/version.h"
#include "driver/tasks/checks/candidate_judge.h"

namespace clharvest {
namespace {

StatusOr<StepKernels> StepsOfProgram(const TaskContext& context,
                                     size_t program) {
  return StepKernelsOf(context.programs, program,
                       context.programs.at(program).kernels.at(0));
}

Status Deliver(const TaskContext& context,
               const worker::Judging::Candidate& candidate,
               v1::JudgedCandidate judged, const FindingSink& sink) {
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
  return sink({.verdicts = {std::move(judged)}});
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
  for (const worker::Judging::Candidate& candidate : terms.candidates()) {
    ASSIGN_OR_RETURN(const StepKernels steps,
                     StepsOfProgram(context, program++));
    CandidateJudge judge(context, terms, builds, steps, candidate.launch(),
                         reference ? &*reference : nullptr, idle_checkers,
                         cache);
    if (candidate.ambiguity().empty()) {
      RETURN_IF_ERROR(judge.Try());
    } else {
      judge.Misfit(candidate.ambiguity());
    }
    if (judge.matches()) RETURN_IF_ERROR(judge.Time());
    RETURN_IF_ERROR(Deliver(context, candidate, judge.judged(), sink));
  }
  return report;
}

}  // namespace clharvest
