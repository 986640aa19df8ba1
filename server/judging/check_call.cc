#include "server/judging/check_call.h"

#include "driver/judging/borrowed_launch.h"
#include "driver/judging/output_comparison.h"
#include "model/launch/launch_spec.h"
#include "model/launch/workload.h"
#include "model/program/candidate.h"
#include "model/program/labels.h"
#include "server/intake.h"
#include "server/judging/check_job.h"
#include "server/judging/kernel_choice.h"
#include "server/stored_kernel.h"

namespace clharvest {
namespace {

constexpr int kDefaultSeeds = 3;
// The reference's output is held for each.
constexpr int kMostSeeds = 100;

using CheckSink = std::function<Status(const v1::CheckEvent&)>;

Status Complete(v1::CheckRequest& request) {
  if (request.settings().has_auto_runs())
    return InvalidArgument("a check takes a number of runs, not auto");
  if (!request.has_seeds()) request.set_seeds(kDefaultSeeds);
  if (request.seeds() < 1 || request.seeds() > kMostSeeds ||
      request.settings().seed() > INT64_MAX - kMostSeeds) {
    return InvalidArgument("a check takes from 1 to {} seeds, all below 2^63",
                           kMostSeeds);
  }
  if (request.has_reference() && request.reference_id() != 0)
    return InvalidArgument("give either reference or reference_id");
  if (!request.candidates().empty() && !request.stored_candidates().empty())
    return InvalidArgument("give either candidates or stored_candidates");
  if (request.detach() &&
      (request.return_outputs() ||
       request.candidates_size() + request.stored_candidates_size() == 0))
    return InvalidArgument(
        "a detached check needs candidates, and returns no buffers");
  if (!request.settings().has_launch() && request.reference().has_launch())
    *request.mutable_settings()->mutable_launch() =
        request.reference().launch();
  const v1::DriveSettings& settings = request.settings();
  if (IsComposite(settings.launch()) || settings.launch().captured() ||
      settings.inputs() == v1::INPUTS_CAPTURED)
    return InvalidArgument(
        "a check takes no launch with steps, named buffers or captured inputs");
  return CheckTolerance(request.tolerance());
}

// Puts the id of the reference's kernel in the place of its program.
Status StoreReference(Intake& intake, Store& store, v1::CheckRequest& request,
                      const std::stop_token& stop) {
  const v1::LaunchSpec& launch = request.settings().launch();
  if (request.reference_id() == 0) {
    request.mutable_reference()->clear_launch();
    ASSIGN_OR_RETURN(const v1::AddedProgram added,
                     intake.AddOne(request.reference(), stop));
    ASSIGN_OR_RETURN(
        const v1::Kernel kernel,
        ChooseKernel({added.kernels().begin(), added.kernels().end()},
                     launch.kernel_name(), ""));
    request.set_reference_id(kernel.id());
    request.clear_reference();
  }
  ASSIGN_OR_RETURN(const StoredKernel stored,
                   LoadStoredKernel(store, request.reference_id()));
  if (!stored.kernel.has_signature()) return OkStatus();
  return BindSpec(launch, stored.kernel.kernel_name(),
                  stored.kernel.signature())
      .status();
}

// Puts stored_candidates in the place of candidates, and tells the client what
// became of them. One that is rejected keeps its place, without kernels.
Status StoreCandidates(Intake& intake, const Limits& limits,
                       v1::CheckRequest& request, const CheckSink& send,
                       const std::stop_token& stop) {
  for (v1::Program& program : *request.mutable_candidates())
    *request.add_stored_candidates() = TakeCandidate(program);
  v1::AddProgramsResponse added;
  if (!request.candidates().empty()) {
    ASSIGN_OR_RETURN(added, intake.Add(request.candidates(), stop));
  }
  request.clear_candidates();
  for (int i = 0; i < request.stored_candidates_size(); ++i) {
    v1::StoredCandidate& candidate = *request.mutable_stored_candidates(i);
    v1::CheckEvent event;
    v1::AddedProgram& program = *event.mutable_added();
    if (!added.programs().empty()) program = added.programs(i);
    program.set_index(i);
    program.set_path(candidate.path());
    program.clear_warnings();
    for (const v1::Kernel& kernel : program.kernels())
      candidate.add_kernel_ids(kernel.id());
    Status fit = CanonicalSpec(candidate.launch(), limits).status();
    fit.Update(CheckOwnLaunch(candidate.launch()));
    fit.Update(CheckLabels(candidate.labels()));
    if (candidate.kernel_ids().empty())
      fit.Update(InvalidArgument("it names no kernel"));
    if (program.rejection().empty()) program.set_rejection(MessageOf(fit));
    if (!program.rejection().empty()) candidate.Clear();
    if (!added.programs().empty() || !program.rejection().empty())
      RETURN_IF_ERROR(send(event));
  }
  return OkStatus();
}

}  // namespace

Status RunCheck(Resources& resources, v1::CheckRequest request,
                const CheckSink& send, std::stop_source& stop) {
  RETURN_IF_ERROR(Complete(request));
  ASSIGN_OR_RETURN(JobSetup setup,
                   SetUpJob(resources, request.settings(), stop.get_token()));
  *request.mutable_settings() = setup.settings;
  ASSIGN_OR_RETURN(Store * store, resources.OpenStore(true));
  Intake intake(resources, *store);
  Status stored = StoreReference(intake, *store, request, stop.get_token());
  stored = stored.ok() ? StoreCandidates(intake, resources.limits(), request,
                                         send, stop.get_token())
                       : Annotate(stored, "the reference");
  RETURN_IF_ERROR(intake.Finish(stored));

  const bool has_candidates = !request.stored_candidates().empty();
  const JobMode mode =
      request.detach() ? JobMode::kDetached : JobMode::kAttached;
  const auto forward = [&](const v1::JobEvent& event) {
    v1::CheckEvent ours;
    if (event.has_started() && has_candidates)
      *ours.mutable_started() = event.started();
    if (event.has_reference()) *ours.mutable_reference() = event.reference();
    if (event.has_judged()) *ours.mutable_judged() = event.judged();
    return ours.event_case() == v1::CheckEvent::EVENT_NOT_SET ||
           send(ours).ok();
  };
  return RunJob(
      MakeCheckJob(resources, *store, std::move(setup), std::move(request)),
      mode, forward, stop);
}

}  // namespace clharvest
