#include "server/judging/check_round.h"

#include <algorithm>
#include <set>

#include "base/version.h"
#include "db/kernels/kernels.h"
#include "db/results/stored_plans.h"
#include "db/results/verdicts.h"
#include "driver/planner/planner.h"
#include "model/launch/launch_data.h"
#include "model/launch/launch_size.h"
#include "server/jobs/automatic_sizes.h"
#include "server/judging/kernel_choice.h"

namespace clharvest {
namespace {

// Enough to share the cost of building and running the reference.
constexpr int64_t kMostCandidatesInATask = 8;

std::string SourceOf(const CheckReference& reference) {
  std::string source;
  for (const StoredKernel& step : reference.steps) {
    source += step.program.source();
    for (const v1::Header& header : step.program.headers())
      source += header.source();
  }
  return source;
}

// Stores those of the report's plans that are not among `stored`, serialized.
Status StoreNewPlans(Job& job, const v1::DriveSettings& settings,
                     const std::set<std::string>& stored,
                     const TaskReport& report) {
  for (worker::MadePlan made : report.plans()) {
    v1::LaunchPlan& plan = *made.mutable_planned()->mutable_plan();
    const bool is_new = !stored.contains(plan.SerializeAsString());
    if (job.id() == 0 || !is_new ||
        !RestoreDataContent(settings.launch(), plan))
      continue;
    RETURN_IF_ERROR(job.store().Write([&](Connection& connection) {
      StoreReferencePlan(connection, made, settings, job.id());
      return OkStatus();
    }));
  }
  return OkStatus();
}

}  // namespace

void CheckRound::Survey(Connection& connection, int64_t resumed,
                        v1::JobStarted& started) {
  const int count = request_.stored_candidates_size();
  stored_ =
      FindJobVerdicts(connection, resumed, device_.device, SizeName(size_),
                      numbering_.first_index, FinalIndex(count));
  for (int place = 0; place < count; ++place) {
    if (stored_.contains(numbering_.first_index + place)) {
      started.set_stored_launches(started.stored_launches() + 1);
    } else if (!request_.stored_candidates(place).kernel_ids().empty()) {
      pending_.push_back(place);
    }
  }
  started.set_pending_launches(started.pending_launches() +
                               std::ssize(pending_));
}

Status CheckRound::SendStored() const {
  if (job_.is_detached()) return OkStatus();
  return job_.store().Read([&](Connection& connection) {
    for (const auto& [index, verdict] : stored_) {
      if (HasVerdict(connection, verdict))
        job_.Send(VerdictEvent(LoadVerdict(connection, verdict)));
    }
    return OkStatus();
  });
}

Status CheckRound::Begin() {
  ASSIGN_OR_RETURN(
      reference_,
      LoadCheckReference(job_.store(), job_.resources().limits(), request_));
  task_ = {{}, request_.settings(), worker::JUDGE};
  worker::Judging& terms = task_.judging;
  terms.set_seeds(request_.seeds());
  *terms.mutable_tolerance() = request_.tolerance();
  *terms.mutable_outputs() = request_.outputs();
  terms.set_return_outputs(request_.return_outputs());
  terms.set_only_reference(request_.stored_candidates().empty());
  terms.set_only_given_sizes(request_.only_given_sizes());
  *terms.mutable_examples() = request_.examples();
  *terms.mutable_size() = size_;
  if (reference_.plan) *terms.mutable_result_plan() = *reference_.plan;
  if (reference_.steps.empty()) return OkStatus();
  task_.programs = ProgramsOfSteps(reference_.steps, {size_});
  RETURN_IF_ERROR(ResolveSize());
  return ChoosePlans();
}

void CheckRound::End() {
  reference_ = {};
  task_ = {};
}

// Gives the reference's size its number, if it is automatic.
Status CheckRound::ResolveSize() {
  std::vector<KernelTask>& kernels = task_.programs.front().kernels;
  if (!kernels.front().sizes.front().automatic()) return OkStatus();
  RETURN_IF_ERROR(LoadReferencePlans(task_));
  ASSIGN_OR_RETURN(const auto pass, job_.WaitForWorker());
  RETURN_IF_ERROR(ResolveAutomaticSizes(job_, task_));
  if (kernels.empty())
    return FailedPrecondition(
        "no size was found for the reference: it broke a device, or a device "
        "could not be used");
  kernels.front().plans.clear();
  return OkStatus();
}

Status CheckRound::LoadReferencePlans(Task& task) const {
  return job_.store().Read([&](Connection& connection) {
    // An older planner's plans do not record all their flaws.
    task.programs.front().kernels.front().plans =
        LoadStoredPlans(connection, request_.reference_id(), task.settings,
                        job_.id(), kPlannerVersion);
    return OkStatus();
  });
}

// Has the reference run, and puts its plans in the task.
Status CheckRound::ChoosePlans() {
  Task first = task_;
  std::set<std::string> stored;
  const std::string size = SizeName(size_);
  for (int i = 0; i < request_.seeds() && !reference_.plan; ++i) {
    Task seeded{task_.programs, task_.settings};
    seeded.settings.set_seed(task_.settings.seed() + i);
    RETURN_IF_ERROR(LoadReferencePlans(seeded));
    KernelTask& kernel = seeded.programs.front().kernels.front();
    DropPlansOfOtherSizes(kernel);
    auto& plans = kernel.plans;
    std::erase_if(plans, [&](const auto& entry) {
      return entry.first != PlanKey(size, entry.second.plan().dialect());
    });
    for (const auto& [key, planned] : plans)
      stored.insert(planned.plan().SerializeAsString());
    RETURN_IF_ERROR(job_.executor().SupplyPlans(device_, seeded));
    for (const auto& [key, planned] : plans)
      *first.judging.add_stored_plans() = planned;
  }
  ASSIGN_OR_RETURN(const auto pass, job_.WaitForWorker());
  ASSIGN_OR_RETURN(std::optional<TaskReport> report,
                   job_.Execute(device_, first));
  if (!report) return OkStatus();
  RETURN_IF_ERROR(StoreNewPlans(job_, request_.settings(), stored, *report));
  for (const worker::MadePlan& made : report->plans())
    *task_.judging.add_stored_plans() = made.planned();
  v1::JobEvent event;
  event.mutable_reference()->Swap(report->mutable_reference());
  job_.Send(std::move(event));
  return OkStatus();
}

Status CheckRound::JudgePending(int64_t runs) {
  Task task = task_;
  task.settings.set_runs(runs);
  std::span<const int> left = pending_;
  const auto next = [&](int64_t workers) {
    // Tasks shrink at the end, so that the workers finish together.
    const auto count = static_cast<size_t>(std::min(
        (std::ssize(left) + workers - 1) / workers, kMostCandidatesInATask));
    const std::span<const int> batch = left.first(count);
    left = left.subspan(count);
    return Job::Step([&, batch] { return Judge(task, batch); });
  };
  return job_.RunBatches(
      {{&device_,
        [&] { return left.empty() || job_.IsUnhealthy(device_.device); },
        next}});
}

Status CheckRound::JudgeFinalists(std::span<const int> places) {
  Task task = task_;
  task.judging.set_is_final(true);
  return Judge(std::move(task), places);
}

Status CheckRound::StoreRefusal(const Status& why) {
  v1::JudgedCandidate judged;
  v1::CandidateVerdict& verdict = *judged.mutable_verdict() =
      VerdictOf(0, request_.reference_id());
  judged.set_index(verdict.candidate_index());
  verdict.set_verdict(v1::FAILED);
  verdict.set_standing(v1::CandidateVerdict::REJECTED);
  verdict.set_detail(MessageOf(why));
  verdict.set_opencl_env(device_.device.name());
  verdict.set_runtime_digest(device_.device.runtime_digest());
  verdict.set_timing(request_.settings().timing());
  verdict.set_clharvest_version(Version());
  Committed rows;
  RETURN_IF_ERROR(job_.store().Write([&](Connection& connection) {
    rows = CommitFindings(connection, job_.id(), {.verdicts = {judged}}, false);
    return OkStatus();
  }));
  for (const v1::JudgedCandidate& row : rows.verdicts)
    job_.Send(VerdictEvent(row.verdict()));
  return OkStatus();
}

StatusOr<std::map<int, v1::CandidateVerdict>> CheckRound::LoadVerdicts() const {
  std::map<int, v1::CandidateVerdict> verdicts;
  RETURN_IF_ERROR(job_.store().Read([&](Connection& connection) {
    for (const auto& [index, id] :
         FindJobVerdicts(connection, job_.id(), device_.device, SizeName(size_),
                         numbering_.first_index, FinalIndex(0))) {
      v1::CandidateVerdict& verdict = verdicts[index - numbering_.first_index] =
          LoadVerdict(connection, id);
      verdict.clear_plan();
      verdict.clear_reference_plan();
    }
    return OkStatus();
  }));
  return verdicts;
}

Status CheckRound::Judge(Task task, std::span<const int> places) {
  ASSIGN_OR_RETURN(const auto pass, job_.WaitForWorker());
  for (const int place : places) {
    const Status added = AddCandidate(place, task);
    // It may have been removed meanwhile.
    if (!absl::IsNotFound(added)) RETURN_IF_ERROR(added);
  }
  return job_.Execute(device_, std::move(task)).status();
}

Status CheckRound::AddCandidate(int place, Task& task) const {
  const v1::StoredCandidate& given = request_.stored_candidates(place);
  std::vector<v1::Kernel> kernels;
  RETURN_IF_ERROR(job_.store().Read([&](Connection& connection) {
    for (const int64_t kernel_id : given.kernel_ids()) {
      if (auto kernel = LoadKernel(connection, kernel_id))
        kernels.push_back(*std::move(kernel));
    }
    return OkStatus();
  }));
  if (kernels.empty()) return NotFound("candidate {} has been removed", place);
  v1::LaunchSpec own = given.launch();
  if (reference_.steps.empty() && own.kernel_name().empty() &&
      reference_.kernel_names.size() == 1)
    own.set_kernel_name(reference_.kernel_names.front());
  const StatusOr<std::vector<v1::Kernel>> chosen =
      ChooseSteps(kernels, own, reference_.kernel_names, SourceOf(reference_));
  std::vector<StoredKernel> steps;
  for (const v1::Kernel& kernel :
       chosen.value_or(std::vector{kernels.front()})) {
    ASSIGN_OR_RETURN(steps.emplace_back(),
                     LoadStoredKernel(job_.store(), kernel.id()));
  }
  task.programs.push_back(ProgramsOfSteps(steps).front());
  worker::Judging::Candidate& candidate = *task.judging.add_candidates();
  *candidate.mutable_launch() = given.launch();
  candidate.set_ambiguity(MessageOf(chosen.status()));
  *candidate.mutable_verdict() = VerdictOf(place, steps.front().kernel.id());
  if (task.judging.is_final())
    candidate.mutable_verdict()->set_candidate_index(FinalIndex(place));
  return OkStatus();
}

v1::CandidateVerdict CheckRound::VerdictOf(int place, int64_t kernel_id) const {
  const v1::StoredCandidate& given = request_.stored_candidates(place);
  v1::CandidateVerdict verdict;
  verdict.set_candidate_index(numbering_.first_index + place);
  verdict.set_static_features_id(kernel_id);
  verdict.set_only_given_sizes(request_.only_given_sizes());
  verdict.set_expected_digest(ExamplesDigest(request_));
  verdict.set_reference_id(request_.reference_id());
  verdict.set_requested_size(SizeName(size_));
  verdict.set_path(given.path());
  if (given.has_labels()) *verdict.mutable_labels() = given.labels();
  const v1::Tolerance& tolerance = request_.tolerance();
  if (tolerance.has_rtol()) verdict.set_rtol(tolerance.rtol());
  if (tolerance.has_atol()) verdict.set_atol(tolerance.atol());
  std::vector<std::string> compared(request_.outputs().begin(),
                                    request_.outputs().end());
  for (int i = 0;
       !request_.examples().empty() && i < request_.examples(0).arrays_size();
       ++i)
    compared.push_back(request_.examples(0).arrays(i).name());
  verdict.set_compared(Join(compared, ","));
  if (given.parameters().empty()) return verdict;
  verdict.set_parameters(given.parameters());
  verdict.set_tuning(numbering_.tuning);
  verdict.set_variant(numbering_.first_variant + place);
  if (const auto& group = given.launch().local_shape(); !group.empty()) {
    verdict.set_group_shape(ShapeName(group));
    verdict.set_wgsize(ShapeVolume(group));
  }
  return verdict;
}

}  // namespace clharvest
