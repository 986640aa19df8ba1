#include "server/judging/check_call.h"

#include "driver/judging/output_comparison.h"
#include "driver/judging/own_launch.h"
#include "model/launch/sequence_spec.h"
#include "model/launch/workload.h"
#include "model/program/candidate.h"
#include "model/program/labels.h"
#include "server/intake.h"
#include "server/judging/check_job.h"
#include "server/judging/check_reference.h"
#include "server/judging/kernel_choice.h"
#include "server/stored_kernel.h"

namespace clharvest {
namespace {

constexpr int kDefaultSeeds = 3;
// The reference is planned for each.
constexpr int kMostSeeds = 100;

using CheckSink = std::function<Status(const v1::CheckEvent&)>;

Status Complete(v1::CheckRequest& request) {
  if (request.settings().has_auto_runs())
    return InvalidArgument("a check takes a number of runs, not auto");
  if (!request.has_seeds())
    request.set_seeds(request.reference_result_id() == 0 ? kDefaultSeeds : 1);
  if (request.seeds() < 1 || request.seeds() > kMostSeeds ||
      request.settings().seed() > INT64_MAX - kMostSeeds) {
    return InvalidArgument("a check takes from 1 to {} seeds, all below 2^63",
                           kMostSeeds);
  }
  if (int{request.has_reference()} + int{request.reference_id() != 0} +
          int{request.reference_result_id() != 0} +
          int{!request.examples().empty()} >
      1)
    return InvalidArgument(
        "give only one of reference, reference_id, reference_result_id and "
        "examples");
  if (!request.examples().empty() &&
      request.candidates_size() + request.stored_candidates_size() == 0)
    return InvalidArgument("a check against arrays needs candidates");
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
  if (request.settings().inputs() == v1::INPUTS_CAPTURED &&
      !request.settings().has_launch() && request.reference_result_id() == 0)
    return InvalidArgument(
        "to check on captured inputs, name the captured result with --from");
  return CheckTolerance(request.tolerance());
}

// Puts the id of the reference's kernel in the place of its program.
Status StoreReference(Intake& intake, v1::CheckRequest& request,
                      const std::stop_token& stop) {
  const v1::LaunchSpec& launch = request.settings().launch();
  if (!request.examples().empty()) return OkStatus();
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
  return OkStatus();
}

// Fails if the launch does not suit the reference.
Status CheckLaunch(const CheckReference& reference,
                   const v1::LaunchSpec& launch) {
  std::vector<v1::Signature> signatures;
  for (const StoredKernel& step : reference.steps) {
    if (!step.kernel.has_signature()) return OkStatus();
    signatures.push_back(step.kernel.signature());
  }
  return signatures.empty() || reference.plan
             ? OkStatus()
             : BindSteps(launch, reference.kernel_names.front(), signatures)
                   .status();
}

// Puts stored_candidates in the place of candidates, and tells the client what
// became of them. One that is rejected keeps its place, without kernels.
Status StoreCandidates(Intake& intake, const Limits& limits,
                       const CheckReference& reference,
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
    Status fit =
        CheckOwnLaunch(candidate.launch(), reference.steps.size() > 1, limits);
    if (reference.steps.empty() && IsComposite(candidate.launch()))
      fit.Update(
          InvalidArgument("against arrays, the steps belong in the launch that "
                          "gives the inputs"));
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

StatusOr<JobSetup> PrepareCheck(Resources& resources, v1::CheckRequest& request,
                                const CheckSink& send,
                                const std::stop_token& stop) {
  RETURN_IF_ERROR(Complete(request));
  if (request.reference_result_id() != 0 || !request.examples().empty()) {
    ASSIGN_OR_RETURN(Store * store,
                     resources.OpenStore(!request.examples().empty()));
    RETURN_IF_ERROR((request.examples().empty() ? AdoptResult : AdoptExamples)(
        *store, resources.limits(), request));
  }
  ASSIGN_OR_RETURN(JobSetup setup,
                   SetUpJob(resources, request.settings(), stop));
  if (setup.settings.inputs() == v1::INPUTS_CAPTURED) request.set_seeds(1);
  *request.mutable_settings() = setup.settings;
  ASSIGN_OR_RETURN(Store * store, resources.OpenStore(true));
  Intake intake(resources, *store);
  const auto store_all = [&]() -> Status {
    const Status stored = StoreReference(intake, request, stop);
    const StatusOr<CheckReference> reference =
        stored.ok() ? LoadCheckReference(*store, resources.limits(), request)
                    : stored;
    const Status fit =
        reference.ok() ? CheckLaunch(*reference, request.settings().launch())
                       : reference.status();
    if (!fit.ok()) return Annotate(fit, "the reference");
    return StoreCandidates(intake, resources.limits(), *reference, request,
                           send, stop);
  };
  RETURN_IF_ERROR(intake.Finish(store_all()));
  return setup;
}

Status RunCheck(Resources& resources, v1::CheckRequest request,
                const CheckSink& send, std::stop_source& stop) {
  for (v1::StoredCandidate& candidate : *request.mutable_stored_candidates())
    candidate.clear_parameters();
  ASSIGN_OR_RETURN(JobSetup setup,
                   PrepareCheck(resources, request, send, stop.get_token()));
  ASSIGN_OR_RETURN(Store * store, resources.OpenStore(true));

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
