#include "server/judging/check_job.h"

#include <algorithm>
#include <set>

#include "db/kernels/kernels.h"
#include "db/results/stored_plans.h"
#include "db/results/verdicts.h"
#include "driver/planner/planner.h"
#include "model/launch/launch_data.h"
#include "model/launch/launch_size.h"
#include "server/jobs/automatic_sizes.h"
#include "server/judging/check_reference.h"
#include "server/judging/kernel_choice.h"
#include "server/stored_kernel.h"

namespace clharvest {
namespace {

// Enough to share the cost of building and running the reference.
constexpr int64_t kMostCandidatesInATask = 8;

// The work on one device at one size.
struct Round {
  const SelectedDevice& device;
  const v1::DynamicParams& size;
  // The ids of the verdicts that the job has already, by candidate.
  std::map<int, int64_t> stored;
  // The candidates that lack one.
  std::vector<int> pending;
};

class CheckJob : public Job {
 public:
  CheckJob(Resources& resources, Store& store, JobSetup job_setup,
           v1::CheckRequest request)
      : Job(resources, store, std::move(job_setup)),
        request_(std::move(request)) {
    *request_.mutable_settings() = setup().settings;
  }

 private:
  JobRequest Request() const override { return request_; }

  StatusOr<int64_t> FindWork(Connection& connection, int64_t resumed,
                             v1::JobStarted& started) override {
    std::vector<int> candidates;
    for (int i = 0; i < request_.stored_candidates_size(); ++i) {
      const auto& ids = request_.stored_candidates(i).kernel_ids();
      if (!ids.empty()) candidates.push_back(i);
      // A job that is carried on passes over those that have been removed.
      for (const int64_t id : ids) {
        if (resumed == 0 && !LoadKernel(connection, id))
          return NotFound("candidate {} names kernel {}, which is not stored",
                          i, id);
      }
    }
    started.set_kernels(std::ssize(candidates));
    for (const SelectedDevice& device : setup().devices) {
      for (const v1::DynamicParams& size : setup().settings.dynamic_params()) {
        Round& round = rounds_.emplace_back(Round{
            device, size,
            FindJobVerdicts(connection, resumed, device.device, SizeName(size)),
            candidates});
        std::erase_if(round.pending,
                      [&](int i) { return round.stored.contains(i); });
        started.set_pending_launches(started.pending_launches() +
                                     std::ssize(round.pending));
        started.set_stored_launches(started.stored_launches() +
                                    std::ssize(round.stored));
      }
    }
    return std::ssize(candidates);
  }

  Status Work() override {
    ASSIGN_OR_RETURN(reference_, LoadCheckReference(
                                     store(), resources().limits(), request_));
    for (const Round& round : rounds_) {
      if (!is_detached() || !round.pending.empty())
        RETURN_IF_ERROR(RunRound(round));
    }
    return OkStatus();
  }

  Status RunRound(const Round& round) {
    Task task{{}, setup().settings, worker::JUDGE};
    worker::Judging& terms = task.judging;
    terms.set_seeds(request_.seeds());
    *terms.mutable_tolerance() = request_.tolerance();
    *terms.mutable_outputs() = request_.outputs();
    terms.set_return_outputs(request_.return_outputs());
    terms.set_only_reference(request_.stored_candidates().empty());
    terms.set_only_given_sizes(request_.only_given_sizes());
    *terms.mutable_examples() = request_.examples();
    *terms.mutable_size() = round.size;
    if (reference_.plan) *terms.mutable_result_plan() = *reference_.plan;
    if (!reference_.steps.empty()) {
      task.programs = ProgramsOfSteps(reference_.steps, {round.size});
      RETURN_IF_ERROR(ResolveSize(task));
      RETURN_IF_ERROR(ChoosePlans(round, task));
    }
    RETURN_IF_ERROR(SendStored(round));
    std::span<const int> left = round.pending;
    const auto next = [&](int64_t workers) {
      // Tasks shrink at the end, so that the workers finish together.
      const auto count = static_cast<size_t>(std::min(
          (std::ssize(left) + workers - 1) / workers, kMostCandidatesInATask));
      const std::span<const int> batch = left.first(count);
      left = left.subspan(count);
      return Step([&, batch] { return Judge(round, task, batch); });
    };
    return RunBatches(
        {{&round.device,
          [&] { return left.empty() || IsUnhealthy(round.device.device); },
          next}});
  }

  // Gives the reference's size its number, if it is automatic.
  Status ResolveSize(Task& task) {
    std::vector<KernelTask>& kernels = task.programs.front().kernels;
    if (!kernels.front().sizes.front().automatic()) return OkStatus();
    RETURN_IF_ERROR(LoadReferencePlans(task));
    ASSIGN_OR_RETURN(const auto pass, WaitForWorker());
    RETURN_IF_ERROR(ResolveAutomaticSizes(*this, task));
    if (kernels.empty())
      return FailedPrecondition(
          "no size was found for the reference: it broke a device, or a device "
          "could not be used");
    kernels.front().plans.clear();
    return OkStatus();
  }

  Status LoadReferencePlans(Task& task) {
    return store().Read([&](Connection& connection) {
      // An older planner's plans do not record all their flaws.
      task.programs.front().kernels.front().plans =
          LoadStoredPlans(connection, request_.reference_id(), task.settings,
                          id(), kPlannerVersion);
      return OkStatus();
    });
  }

  // Has the reference run, and puts its plans in `task`.
  Status ChoosePlans(const Round& round, Task& task) {
    Task first = task;
    // Serialized.
    std::set<std::string> stored;
    const std::string size = SizeName(round.size);
    for (int i = 0; i < request_.seeds() && !reference_.plan; ++i) {
      Task seeded{task.programs, task.settings};
      seeded.settings.set_seed(task.settings.seed() + i);
      RETURN_IF_ERROR(LoadReferencePlans(seeded));
      KernelTask& kernel = seeded.programs.front().kernels.front();
      DropPlansOfOtherSizes(kernel);
      auto& plans = kernel.plans;
      std::erase_if(plans, [&](const auto& entry) {
        return entry.first != PlanKey(size, entry.second.plan().dialect());
      });
      for (const auto& [key, planned] : plans)
        stored.insert(planned.plan().SerializeAsString());
      RETURN_IF_ERROR(executor().SupplyPlans(round.device, seeded));
      for (const auto& [key, planned] : plans)
        *first.judging.add_stored_plans() = planned;
    }
    ASSIGN_OR_RETURN(const auto pass, WaitForWorker());
    ASSIGN_OR_RETURN(std::optional<TaskReport> report,
                     Execute(round.device, first));
    if (!report) return OkStatus();
    RETURN_IF_ERROR(StoreNewPlans(stored, *report));
    for (const worker::MadePlan& made : report->plans())
      *task.judging.add_stored_plans() = made.planned();
    v1::JobEvent event;
    event.mutable_reference()->Swap(report->mutable_reference());
    Send(std::move(event));
    return OkStatus();
  }

  Status StoreNewPlans(const std::set<std::string>& stored,
                       const TaskReport& report) {
    for (worker::MadePlan made : report.plans()) {
      v1::LaunchPlan& plan = *made.mutable_planned()->mutable_plan();
      const bool is_new = !stored.contains(plan.SerializeAsString());
      if (id() == 0 || !is_new ||
          !RestoreDataContent(setup().settings.launch(), plan))
        continue;
      RETURN_IF_ERROR(store().Write([&](Connection& connection) {
        StoreReferencePlan(connection, made, setup().settings, id());
        return OkStatus();
      }));
    }
    return OkStatus();
  }

  Status SendStored(const Round& round) {
    if (is_detached()) return OkStatus();
    return store().Read([&](Connection& connection) {
      for (const auto& [candidate, verdict] : round.stored)
        Send(VerdictEvent(LoadVerdict(connection, verdict)));
      return OkStatus();
    });
  }

  Status Judge(const Round& round, Task task, std::span<const int> candidates) {
    ASSIGN_OR_RETURN(const auto pass, WaitForWorker());
    for (const int index : candidates) {
      const Status added = AddCandidate(index, round.size, task);
      // It may have been removed meanwhile.
      if (!absl::IsNotFound(added)) RETURN_IF_ERROR(added);
    }
    return Execute(round.device, std::move(task)).status();
  }

  Status AddCandidate(int index, const v1::DynamicParams& size, Task& task) {
    const v1::StoredCandidate& given = request_.stored_candidates(index);
    std::vector<v1::Kernel> kernels;
    RETURN_IF_ERROR(store().Read([&](Connection& connection) {
      for (const int64_t kernel_id : given.kernel_ids()) {
        if (auto kernel = LoadKernel(connection, kernel_id))
          kernels.push_back(*std::move(kernel));
      }
      return OkStatus();
    }));
    if (kernels.empty())
      return NotFound("candidate {} has been removed", index);
    v1::LaunchSpec own = given.launch();
    if (reference_.steps.empty() && own.kernel_name().empty() &&
        reference_.kernel_names.size() == 1)
      own.set_kernel_name(reference_.kernel_names.front());
    const StatusOr<std::vector<v1::Kernel>> chosen =
        ChooseSteps(kernels, own, reference_.kernel_names, ReferenceSource());
    std::vector<StoredKernel> steps;
    for (const v1::Kernel& kernel :
         chosen.value_or(std::vector{kernels.front()})) {
      ASSIGN_OR_RETURN(steps.emplace_back(),
                       LoadStoredKernel(store(), kernel.id()));
    }
    task.programs.push_back(ProgramsOfSteps(steps).front());
    worker::Judging::Candidate& candidate = *task.judging.add_candidates();
    *candidate.mutable_launch() = given.launch();
    candidate.set_ambiguity(MessageOf(chosen.status()));
    v1::CandidateVerdict& verdict = *candidate.mutable_verdict();
    verdict.set_candidate_index(index);
    verdict.set_static_features_id(steps.front().kernel.id());
    verdict.set_only_given_sizes(request_.only_given_sizes());
    verdict.set_expected_digest(ExamplesDigest(request_));
    verdict.set_reference_id(request_.reference_id());
    verdict.set_requested_size(SizeName(size));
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
    return OkStatus();
  }

  std::string ReferenceSource() const {
    std::string source;
    for (const StoredKernel& step : reference_.steps) {
      source += step.program.source();
      for (const v1::Header& header : step.program.headers())
        source += header.source();
    }
    return source;
  }

  v1::CheckRequest request_;
  CheckReference reference_;
  std::vector<Round> rounds_;
};

}  // namespace

std::shared_ptr<Job> MakeCheckJob(Resources& resources, Store& store,
                                  JobSetup setup, v1::CheckRequest request) {
  return std::make_shared<CheckJob>(resources, store, std::move(setup),
                                    std::move(request));
}

}  // namespace clharvest
