#include "server/judging/check_job.h"

#include <algorithm>
#include <mutex>

#include "base/strings.h"
#include "base/threads/parallel_for.h"
#include "base/version.h"
#include "db/jobs/jobs.h"
#include "db/results/verdicts.h"
#include "driver/judging/borrowed_launch.h"
#include "model/launch/launch_data.h"
#include "model/launch/launch_size.h"
#include "model/launch/launch_spec.h"
#include "model/message_fields.h"
#include "server/intake.h"
#include "server/jobs/job_setup.h"
#include "server/judging/candidate_judge.h"

namespace clharvest {
namespace {

constexpr int kDefaultSeeds = 3;
// The reference's output is held for each.
constexpr int kMostSeeds = 100;

using CheckSink = std::function<Status(const v1::CheckEvent&)>;

// The kernel of that name, else of the name `otherwise`, else the only one.
StatusOr<v1::Kernel> ChooseKernel(const v1::AddedProgram& program,
                                  const std::string& name,
                                  const std::string& otherwise) {
  std::vector<std::string> names;
  for (const v1::Kernel& kernel : program.kernels()) {
    if (kernel.kernel_name() == (name.empty() ? otherwise : name))
      return kernel;
    names.push_back(kernel.kernel_name());
  }
  if (names.size() == 1 && (name.empty() || names[0].empty()))
    return program.kernels(0);
  return InvalidArgument("it holds {}; its launch must name one of them",
                         Join(names, ", "));
}

Status Complete(v1::CheckRequest& request) {
  if (request.settings().has_auto_runs())
    return InvalidArgument("a check takes a number of runs, not auto");
  if (!request.has_seeds()) request.set_seeds(kDefaultSeeds);
  if (request.seeds() < 1 || request.seeds() > kMostSeeds ||
      request.settings().seed() > INT64_MAX - kMostSeeds) {
    return InvalidArgument("a check takes from 1 to {} seeds, all below 2^63",
                           kMostSeeds);
  }
  if (!request.settings().has_launch() && request.reference().has_launch()) {
    *request.mutable_settings()->mutable_launch() =
        request.reference().launch();
  }
  request.mutable_reference()->clear_launch();
  return CheckTolerance(request.tolerance());
}

class CheckJob {
 public:
  CheckJob(Resources& resources, Store& store, const v1::CheckRequest& request,
           const CheckSink& send, const std::stop_token& stop)
      : resources_(resources),
        store_(store),
        request_(request),
        send_(send),
        stop_(stop) {}

  Status Run(const JobSetup& setup) {
    Intake intake(resources_, store_);
    RETURN_IF_ERROR(intake.Finish(AddPrograms(intake)));
    Status status;
    for (const SelectedDevice& selected : setup.devices) {
      const Launcher launcher(resources_,
                              setup.catalog.TargetOf(selected.device),
                              request_.settings(), stop_);
      for (const v1::DynamicParams& size :
           request_.settings().dynamic_params()) {
        if (status.ok()) status = JudgeAll(launcher, size);
      }
    }
    return job_id_ ? FinishJob(store_, *job_id_, status) : status;
  }

 private:
  Status AddPrograms(Intake& intake) {
    const v1::LaunchSpec& launch = request_.settings().launch();
    const StatusOr<v1::AddedProgram> added =
        intake.AddOne(request_.reference(), stop_);
    const StatusOr<v1::Kernel> kernel =
        added.ok() ? ChooseKernel(*added, launch.kernel_name(), "")
                   : added.status();
    if (!kernel.ok()) return Annotate(kernel.status(), "the reference");
    if (kernel->has_signature())
      RETURN_IF_ERROR(
          BindSpec(launch, kernel->kernel_name(), kernel->signature())
              .status());
    ASSIGN_OR_RETURN(reference_, LoadStoredKernel(store_, kernel->id()));

    // A candidate's launch is for this check alone.
    google::protobuf::RepeatedPtrField<v1::Program> programs =
        request_.candidates();
    for (v1::Program& program : programs) program.clear_launch();
    ASSIGN_OR_RETURN(v1::AddProgramsResponse response,
                     intake.Add(programs, stop_));
    for (v1::AddedProgram& program : *response.mutable_programs()) {
      const v1::LaunchSpec& own = request_.candidates(program.index()).launch();
      const Status suits = CanonicalSpec(own, resources_.limits()).status();
      if (program.rejection().empty())
        program.set_rejection(
            MessageOf(suits.ok() ? CheckOwnLaunch(own) : suits));
      program.clear_warnings();
      if (program.rejection().empty()) candidates_.push_back(program);
      v1::CheckEvent event;
      *event.mutable_added() = program;
      RETURN_IF_ERROR(send_(event));
    }
    return OkStatus();
  }

  Status JudgeAll(const Launcher& launcher, const v1::DynamicParams& size) {
    CandidateJudge judge(launcher, request_, reference_);
    v1::CheckEvent event;
    ASSIGN_OR_RETURN(*event.mutable_reference(),
                     judge.Prepare(size, resources_.limits()));
    RETURN_IF_ERROR(send_(event));
    return ParallelFor(
        candidates_.size(), request_.settings().workers(),
        [&](size_t i) -> Status {
          const v1::AddedProgram& program = candidates_[i];
          const v1::Program& given = request_.candidates(program.index());
          const StatusOr<v1::Kernel> kernel =
              ChooseKernel(program, given.launch().kernel_name(),
                           reference_.kernel.kernel_name());
          const int64_t id = kernel.value_or(program.kernels(0)).id();
          ASSIGN_OR_RETURN(const StoredKernel stored,
                           LoadStoredKernel(store_, id));
          ASSIGN_OR_RETURN(v1::JudgedCandidate judged,
                           judge.Judge({stored, given.launch(),
                                        MessageOf(kernel.status())}));
          judged.set_index(program.index());
          v1::CandidateVerdict& verdict = *judged.mutable_verdict();
          verdict.set_static_features_id(id);
          verdict.set_opencl_env(launcher.device().name());
          verdict.set_hostname(launcher.device().hostname());
          if (launcher.device().has_runtime_variables()) {
            *verdict.mutable_runtime_variables() =
                launcher.device().runtime_variables();
          }
          verdict.set_requested_size(SizeName(size));
          RecordRequested(given, verdict);
          return Commit(std::move(judged));
        });
  }

  void RecordRequested(const v1::Program& given,
                       v1::CandidateVerdict& verdict) const {
    const v1::Tolerance& tolerance = request_.tolerance();
    verdict.set_reference_id(reference_.kernel.id());
    verdict.set_path(given.path());
    if (!given.labels().fields().empty())
      *verdict.mutable_labels() = given.labels();
    if (tolerance.has_rtol()) verdict.set_rtol(tolerance.rtol());
    if (tolerance.has_atol()) verdict.set_atol(tolerance.atol());
    verdict.set_compared(
        Join({request_.outputs().begin(), request_.outputs().end()}, ","));
    verdict.set_clharvest_version(Version());
  }

  Status Commit(v1::JudgedCandidate judged) {
    const std::scoped_lock lock(mutex_);
    v1::CandidateVerdict& verdict = *judged.mutable_verdict();
    RETURN_IF_ERROR(store_.Write([&](Connection& connection) {
      verdict.set_job_id(
          job_id_ ? *job_id_ : StartJob(connection, "CHECK", RequestJson()));
      verdict = LoadVerdict(connection, StoreVerdict(connection, verdict));
      return OkStatus();
    }));
    job_id_ = verdict.job_id();
    v1::CheckEvent event;
    *event.mutable_judged() = std::move(judged);
    return send_(event);
  }

  std::string RequestJson() const {
    v1::CheckRequest brief = request_;
    brief.clear_reference();
    brief.clear_candidates();
    DropDataContent(*brief.mutable_settings()->mutable_launch());
    return ToJson(brief);
  }

  Resources& resources_;
  Store& store_;
  const v1::CheckRequest& request_;
  const CheckSink& send_;
  const std::stop_token& stop_;
  StoredKernel reference_;
  std::vector<v1::AddedProgram> candidates_;
  std::mutex mutex_;  // Guards the member below, and send_.
  std::optional<int64_t> job_id_;
};

}  // namespace

Status RunCheck(Resources& resources, v1::CheckRequest request,
                const CheckSink& send, const std::stop_token& stop) {
  RETURN_IF_ERROR(Complete(request));
  ASSIGN_OR_RETURN(const JobSetup setup, SetUpJob(resources, request.settings(),
                                                  stop, Venue::kThisMachine));
  *request.mutable_settings() = setup.settings;
  ASSIGN_OR_RETURN(Store * store, resources.OpenStore(true));
  return CheckJob(resources, *store, request, send, stop).Run(setup);
}

}  // namespace clharvest
