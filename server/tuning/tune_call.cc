#include "server/tuning/tune_call.h"

#include <algorithm>
#include <map>

#include "db/kernels/kernel_selection.h"
#include "db/kernels/kernels.h"
#include "db/results/results.h"
#include "model/launch/launch_size.h"
#include "model/launch/launch_spec.h"
#include "model/launch/workload.h"
#include "model/program/build_options.h"
#include "model/program/program.h"
#include "model/tuning/variants.h"
#include "server/intake.h"
#include "server/judging/check_call.h"
#include "server/stored_kernel.h"
#include "server/tuning/tune_job.h"

namespace clharvest {
namespace {

// The programs of variants that are parsed and stored together.
constexpr int kVariantsPerCommit = 64;

// Gives the reference, which is the first variant, that variant's group.
Status ImposeGroup(const google::protobuf::RepeatedField<int64_t>& group,
                   v1::DriveSettings& settings) {
  const v1::LaunchSpec& launch = settings.launch();
  if (group.empty() || !launch.local_shape().empty() ||
      launch.runtime_picks_group())
    return OkStatus();
  if (!CheckedVolume(group))
    return InvalidArgument("a group has at most 2^40 work-items");
  bool needs_shape = FixesSize(launch);
  if (!needs_shape && settings.dynamic_params().empty())
    settings.add_dynamic_params()->set_global_size(kDefaultGlobalSize);
  for (v1::DynamicParams& size : *settings.mutable_dynamic_params()) {
    ASSIGN_OR_RETURN(size, CanonicalSize(size));
    size.set_local_size(ShapeVolume(group));
    if (size.global_shape().empty()) {
      needs_shape |= group.size() > 1;
    } else {
      *size.mutable_local_shape() = group;
      size.mutable_local_shape()->Resize(
          std::max(group.size(), size.global_shape_size()), 1);
    }
  }
  if (needs_shape) *settings.mutable_launch()->mutable_local_shape() = group;
  return OkStatus();
}

// Returns the range that all of a check's sizes cover, with 0 for each extent
// that the planner chooses.
GroupShape KnownRange(const v1::DriveSettings& settings,
                      const v1::Kernel& kernel) {
  const v1::DynamicParams& size = settings.dynamic_params(0);
  GroupShape range(size.global_shape().begin(), size.global_shape().end());
  if (!range.empty()) return range;
  if (FixesSize(settings.launch()) || kernel.signature().dimensions() <= 1)
    return {size.global_size()};
  range.resize(
      static_cast<size_t>(std::min(kernel.signature().dimensions(), 3)));
  return range;
}

// Turns a request into the checks of a tuning job.
class TuningMaker {
 public:
  TuningMaker(Resources& resources, Store& store,
              const v1::TuneRequest& request, std::vector<Variant> variants,
              const std::stop_token& stop)
      : resources_(resources),
        store_(store),
        request_(request),
        variants_(std::move(variants)),
        stop_(stop),
        intake_(resources, store) {}

  StatusOr<worker::Tunings> Run() {
    RETURN_IF_ERROR(intake_.Finish(AddAll()));
    if (!tunings_.checks().empty()) return std::move(tunings_);
    return NotFound("there is no kernel to tune{}",
                    request_.settings().inputs() == v1::INPUTS_CAPTURED
                        ? " that has a captured launch"
                    : request_.selection().kernel_names().empty()
                        ? ""
                        : " of that name");
  }

 private:
  bool has_own_reference() const {
    return request_.has_reference() || request_.reference_result_id() != 0;
  }

  Status AddAll() {
    v1::Result result;
    std::vector<int64_t> ids;
    RETURN_IF_ERROR(store_.Read([&](Connection& connection) -> Status {
      if (request_.reference_result_id() != 0) {
        ASSIGN_OR_RETURN(
            const v1::GetResultResponse details,
            LoadResultDetails(connection, request_.reference_result_id()));
        result = details.result();
        ids = {result.static_features_id()};
      } else if (request_.programs().empty()) {
        ASSIGN_OR_RETURN(const KernelSet kernels,
                         SelectKernels(connection, request_.selection(),
                                       request_.settings().seed()));
        ids = kernels.Ids();
      }
      return OkStatus();
    }));
    for (v1::Program program : request_.programs()) {
      program.set_build_options(result.build_options() + " " +
                                program.build_options());
      ASSIGN_OR_RETURN(program, CanonicalProgram(program, resources_.limits()));
      RETURN_IF_ERROR(AddProgram(program, nullptr));
    }
    if (!request_.programs().empty()) return OkStatus();
    for (const int64_t id : ids) {
      ASSIGN_OR_RETURN(StoredKernel stored, LoadStoredKernel(store_, id));
      stored.program.set_path(stored.kernel.path());
      // Among its origin, the variants would be tuned by the next such request.
      stored.program.set_origin(stored.kernel.origin() + "-variants");
      RETURN_IF_ERROR(AddProgram(stored.program, &stored.kernel));
    }
    return OkStatus();
  }

  // `stored` is the one kernel of it to tune, or null if it came with the
  // request.
  Status AddProgram(const v1::Program& program, const v1::Kernel* stored) {
    for (const v1::TuneRequest::Parameter& parameter : request_.parameters()) {
      if (!UsesParameter(request_, program, parameter.name()))
        return InvalidArgument(
            "{} does not use the parameter {}",
            program.path().empty() ? "the source" : program.path(),
            parameter.name());
    }
    std::vector<v1::StoredCandidate> candidates;
    std::vector<v1::Kernel> kernels;
    if (stored != nullptr && request_.parameters().empty()) {
      kernels = {*stored};
      for (const Variant& variant : variants_)
        candidates.emplace_back(CandidateOf(program, variant))
            .add_kernel_ids(stored->id());
    } else {
      ASSIGN_OR_RETURN(kernels, StoreVariants(program, candidates));
    }
    if (has_own_reference()) return AddCheck(nullptr, nullptr, candidates);

    const auto& names = request_.selection().kernel_names();
    const std::string& named =
        StepOf(request_.settings().launch(), 0).kernel_name();
    for (const v1::Kernel& kernel : kernels) {
      const std::string& name = kernel.kernel_name();
      const bool is_chosen =
          stored != nullptr
              ? name == stored->kernel_name()
              : names.empty() ||
                    std::count(names.begin(), names.end(), name) > 0;
      // A first variant that does not parse has no name, and its check says
      // why.
      if (!name.empty() && (!is_chosen || (!named.empty() && named != name)))
        continue;
      RETURN_IF_ERROR(
          AddKernel(kernel, stored == nullptr ? kernel : *stored, candidates));
    }
    return OkStatus();
  }

  v1::StoredCandidate CandidateOf(const v1::Program& program,
                                  const Variant& variant) const {
    v1::StoredCandidate candidate;
    candidate.set_path(program.path());
    candidate.set_parameters(ParametersJson(variant));
    *candidate.mutable_launch() =
        LaunchOfVariant(request_.variant_launch(), variant);
    if (has_own_reference() && request_.selection().kernel_names_size() == 1)
      candidate.mutable_launch()->set_kernel_name(
          request_.selection().kernel_names(0));
    return candidate;
  }

  // Makes a candidate of each variant, and returns the first one's kernels.
  StatusOr<std::vector<v1::Kernel>> StoreVariants(
      const v1::Program& program,
      std::vector<v1::StoredCandidate>& candidates) {
    std::vector<v1::Kernel> first;
    for (size_t next = 0; next < variants_.size();) {
      // Variants that differ only in their group are neighbours, and share a
      // program.
      google::protobuf::RepeatedPtrField<v1::Program> programs;
      std::vector<int> places;
      for (size_t i = next;
           i < variants_.size() && programs.size() < kVariantsPerCommit; ++i) {
        if (i == next || variants_[i].values != variants_[i - 1].values)
          *programs.Add() = ProgramOfVariant(program, variants_[i]);
        places.push_back(programs.size() - 1);
      }
      ASSIGN_OR_RETURN(const v1::AddProgramsResponse added,
                       intake_.Add(programs, stop_));
      for (const int place : places) {
        const v1::AddedProgram& one = added.programs(place);
        v1::StoredCandidate& candidate =
            candidates.emplace_back(CandidateOf(program, variants_[next++]));
        if (!one.rejection().empty())
          return InvalidArgument("the variant {} is rejected: {}",
                                 candidate.parameters(), one.rejection());
        for (const v1::Kernel& kernel : one.kernels())
          candidate.add_kernel_ids(kernel.id());
        if (first.empty()) first = {one.kernels().begin(), one.kernels().end()};
      }
    }
    return first;
  }

  // Adds a check for each launch that `original` has of its own, if the request
  // gives none.
  Status AddKernel(const v1::Kernel& reference, const v1::Kernel& original,
                   const std::vector<v1::StoredCandidate>& candidates) {
    if (request_.settings().has_launch())
      return AddCheck(&reference, nullptr, candidates);
    const bool is_captured =
        request_.settings().inputs() == v1::INPUTS_CAPTURED;
    bool has_own = false;
    for (const v1::LaunchSpec& launch : original.own_launches()) {
      if (launch.captured() != is_captured || !launch.steps().empty()) continue;
      has_own = true;
      RETURN_IF_ERROR(AddCheck(&reference, &launch, candidates));
    }
    return has_own || is_captured ? OkStatus()
                                  : AddCheck(&reference, nullptr, candidates);
  }

  // `reference` is the first variant's kernel, or null if the request has
  // another.
  Status AddCheck(const v1::Kernel* reference, const v1::LaunchSpec* own,
                  const std::vector<v1::StoredCandidate>& candidates) {
    v1::CheckRequest& check = *tunings_.add_checks();
    v1::DriveSettings& settings = *check.mutable_settings() =
        request_.settings();
    if (request_.has_seeds()) check.set_seeds(request_.seeds());
    *check.mutable_tolerance() = request_.tolerance();
    *check.mutable_outputs() = request_.outputs();
    check.set_only_given_sizes(request_.only_given_sizes());
    check.mutable_stored_candidates()->Add(candidates.begin(),
                                           candidates.end());
    check.set_reference_result_id(request_.reference_result_id());
    if (request_.has_reference())
      *check.mutable_reference() = request_.reference();
    if (own != nullptr) *settings.mutable_launch() = *own;
    if (own != nullptr && FixesSize(*own)) settings.clear_dynamic_params();
    if (request_.reference_result_id() != 0) {
      // It has chosen the sample, and the result has its own.
      settings.clear_seed();
    } else if (settings.dynamic_params().empty() && !settings.has_launch() &&
               !request_.reference().has_launch()) {
      // At the usual default, a launch is too short to tell variants apart.
      settings.add_dynamic_params()->set_automatic(true);
    }
    if (reference != nullptr) {
      check.set_reference_id(reference->id());
      RETURN_IF_ERROR(
          ImposeGroup(candidates.front().launch().local_shape(), settings));
    }
    const auto refuse = [](const v1::CheckEvent& event) {
      return InvalidArgument("the variants' launch: {}",
                             event.added().rejection());
    };
    RETURN_IF_ERROR(PrepareCheck(resources_, check, refuse, stop_).status());
    const bool tunes_group =
        request_.parameters().empty() || !request_.groups().empty();
    if (tunes_group && !check.settings().launch().steps().empty())
      return InvalidArgument(
          "the steps of a sequence have their own groups; tune it with "
          "parameters, which --variant-launch may name");
    if (request_.parameters().empty() && request_.groups().empty())
      RETURN_IF_ERROR(AddUsualGroups(check));
    count_ += check.stored_candidates_size();
    if (count_ <= resources_.limits().variants) return OkStatus();
    return OverLimit(resources_.limits(), &Limits::variants,
                     "the number of variants of all the kernels");
  }

  // They follow the check's one variant, which has the reference's group.
  Status AddUsualGroups(v1::CheckRequest& check) {
    const v1::StoredCandidate own = check.stored_candidates(0);
    ASSIGN_OR_RETURN(const StoredKernel reference,
                     LoadStoredKernel(store_, check.reference_id()));
    if (!reference.kernel.signature().required_group_shape().empty())
      return OkStatus();
    v1::TuneRequest usual = request_;
    for (const std::string& group :
         UsualGroups(KnownRange(check.settings(), reference.kernel)))
      usual.add_groups(group);
    if (usual.groups().empty() || (usual.has_budget() && usual.budget() == 1))
      return OkStatus();
    if (usual.has_budget()) usual.set_budget(usual.budget() - 1);
    ASSIGN_OR_RETURN(const std::vector<Variant> variants,
                     ChooseVariants(usual, resources_.limits()));
    for (const Variant& variant : variants) {
      v1::StoredCandidate& candidate = *check.add_stored_candidates() = own;
      *candidate.mutable_launch() = LaunchOfVariant(own.launch(), variant);
    }
    return OkStatus();
  }

  Resources& resources_;
  Store& store_;
  const v1::TuneRequest& request_;
  const std::vector<Variant> variants_;
  const std::stop_token stop_;
  Intake intake_;
  worker::Tunings tunings_;
  int64_t count_ = 0;
};

}  // namespace

Status RunTune(Resources& resources, const v1::TuneRequest& request,
               const EventSink& send, std::stop_source& stop) {
  const v1::LaunchSpec& own = request.variant_launch();
  const bool tries_usual_groups =
      request.parameters().empty() && request.groups().empty();
  if ((tries_usual_groups || !request.groups().empty()) &&
      (!own.local_shape().empty() || !own.local_formulas().empty() ||
       own.runtime_picks_group() || !own.steps().empty()))
    return InvalidArgument(
        "the group is tuned, so the variants' launch can give no group or "
        "steps");
  if (request.has_reference() && request.reference_result_id() != 0)
    return InvalidArgument("give either reference or reference_result_id");
  // The usual groups depend on the kernel, so the restrictions must wait for
  // them.
  ASSIGN_OR_RETURN(std::vector<Variant> variants,
                   tries_usual_groups
                       ? StatusOr<std::vector<Variant>>(std::vector<Variant>(1))
                       : ChooseVariants(request, resources.limits()));
  v1::DriveSettings settings = request.settings();
  settings.clear_launch();
  ASSIGN_OR_RETURN(JobSetup setup,
                   SetUpJob(resources, settings, stop.get_token()));
  ASSIGN_OR_RETURN(Store * store,
                   resources.OpenStore(!request.programs().empty()));
  ASSIGN_OR_RETURN(worker::Tunings tunings,
                   TuningMaker(resources, *store, request, std::move(variants),
                               stop.get_token())
                       .Run());
  return RunJob(
      MakeTuneJob(resources, *store, std::move(setup), std::move(tunings)),
      request.detach() ? JobMode::kDetached : JobMode::kAttached, send, stop);
}

}  // namespace clharvest
