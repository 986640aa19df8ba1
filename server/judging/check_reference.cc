#include "server/judging/check_reference.h"

#include <algorithm>
#include <functional>

#include "base/digest.h"
#include "base/strings.h"
#include "db/kernels/kernel_notes.h"
#include "db/kernels/sequence_kernels.h"
#include "db/results/data_files.h"
#include "db/results/results.h"
#include "model/launch/check_data.h"
#include "model/launch/launch_size.h"
#include "model/launch/launch_spec.h"
#include "model/launch/workload.h"

namespace clharvest {
namespace {

// Python makes one for each family of inputs.
constexpr int kMostExamples = 256;

// Of the launches that were kept of a captured kernel, returns the first that
// has the row's sizes. One of its own comes before a sequence that it begins.
StatusOr<v1::LaunchSpec> CapturedLaunchOf(Connection& connection,
                                          const v1::Result& result) {
  std::vector<v1::LaunchSpec> launches =
      LoadOwnLaunches(connection, result.static_features_id());
  std::erase_if(launches, [](const v1::LaunchSpec& launch) {
    return !launch.captured();
  });
  std::ranges::stable_sort(launches, {}, &v1::LaunchSpec::steps_size);
  std::vector<std::string> kept;
  for (const v1::LaunchSpec& launch : launches) {
    const v1::LaunchSpec& step = StepOf(launch, 0);
    if (ShapeVolume(step.global_shape()) == result.gsize() &&
        (step.local_shape().empty() ? 0 : ShapeVolume(step.local_shape())) ==
            result.wgsize())
      return launch;
    kept.push_back(ShapeName(step.global_shape()));
  }
  return FailedPrecondition(
      "the capture kept the data of no launch of result {}'s size{}{}",
      result.id(), kept.empty() ? "" : ", but only of ", Join(kept, ", "));
}

Status AdoptPlan(Store& store, const Limits& limits,
                 v1::CheckRequest& request) {
  ASSIGN_OR_RETURN(
      const v1::Result result,
      LoadResultToRepeat(store, request.reference_result_id(), limits));
  ASSIGN_OR_RETURN(const std::vector<StoredKernel> steps,
                   LoadStepKernels(store, result));
  request.set_reference_id(steps.front().kernel.id());
  v1::DriveSettings& settings = *request.mutable_settings();
  settings.set_inputs(result.inputs());
  settings.set_seed(result.plan().seed());
  v1::DynamicParams& size = *settings.add_dynamic_params();
  *size.mutable_global_shape() = StepOf(result.plan(), 0).global_shape();
  *size.mutable_local_shape() = StepOf(result.plan(), 0).local_shape();
  return OkStatus();
}

}  // namespace

Status AdoptResult(Store& store, const Limits& limits,
                   v1::CheckRequest& request) {
  v1::DriveSettings& settings = *request.mutable_settings();
  if (settings.has_launch() || !settings.dynamic_params().empty() ||
      settings.seed() != 0 || request.seeds() > 1)
    return InvalidArgument(
        "a result has its own launch, so a check against it takes no launch, "
        "size or seeds");
  request.set_seeds(1);
  std::string options;
  RETURN_IF_ERROR(store.Read([&](Connection& connection) -> Status {
    ASSIGN_OR_RETURN(
        const v1::GetResultResponse details,
        LoadResultDetails(connection, request.reference_result_id()));
    const v1::Result& result = details.result();
    options = result.build_options();
    if (result.driver() != v1::Result::CAPTURE) return OkStatus();
    ASSIGN_OR_RETURN(*settings.mutable_launch(),
                     CapturedLaunchOf(connection, result));
    settings.set_inputs(v1::INPUTS_CAPTURED);
    request.set_reference_id(result.static_features_id());
    request.clear_reference_result_id();
    return OkStatus();
  }));
  for (v1::Program& candidate : *request.mutable_candidates())
    candidate.set_build_options(options + " " + candidate.build_options());
  return request.reference_result_id() == 0 ? OkStatus()
                                            : AdoptPlan(store, limits, request);
}

Status AdoptExamples(Store& store, const Limits& limits,
                     v1::CheckRequest& request) {
  if (request.examples_size() > kMostExamples)
    return InvalidArgument("a check takes at most {} examples", kMostExamples);
  v1::DriveSettings& settings = *request.mutable_settings();
  if (!request.outputs().empty())
    return InvalidArgument(
        "the expected arrays name the outputs, so no more can be given");
  if (std::any_of(settings.dynamic_params().begin(),
                  settings.dynamic_params().end(),
                  std::mem_fn(&v1::DynamicParams::automatic)))
    return InvalidArgument(
        "expected arrays have their sizes, so the size cannot be auto");
  for (v1::Example& example : *request.mutable_examples()) {
    if (example.arrays().empty())
      return InvalidArgument("an example has no array");
    ASSIGN_OR_RETURN(*example.mutable_launch(),
                     CanonicalSpec(example.has_launch() ? example.launch()
                                                        : settings.launch(),
                                   limits));
    for (v1::Example::Array& array : *example.mutable_arrays()) {
      v1::Fill::Data& data = *array.mutable_data();
      if (!v1::ScalarType_IsValid(data.array_type()) ||
          (data.content().empty() && data.sha256().empty()))
        return InvalidArgument(
            "the expected array '{}' is empty, or of no known type",
            array.name());
      if (data.content().empty()) continue;
      data.set_sha256(Sha256(data.content()));
      data.clear_bytes();
    }
    RETURN_IF_ERROR(AdmitData(store, DataOf(example)));
  }
  *settings.mutable_launch() = request.examples(0).launch();
  request.set_only_given_sizes(true);
  return OkStatus();
}

std::string ExamplesDigest(const v1::CheckRequest& request) {
  Digest digest;
  for (const v1::Example& example : request.examples()) {
    digest.AddField("launch", SpecDigest(example.launch()));
    for (const v1::Example::Array& array : example.arrays())
      digest.AddField(array.name(), array.data().sha256());
  }
  return request.examples().empty() ? "" : digest.FinishShort();
}

StatusOr<CheckReference> LoadCheckReference(Store& store, const Limits& limits,
                                            const v1::CheckRequest& request) {
  CheckReference reference;
  const v1::LaunchSpec& launch = request.settings().launch();
  if (!request.examples().empty()) {
    for (int step = 0; step < StepCount(launch); ++step)
      reference.kernel_names.push_back(StepOf(launch, step).kernel_name());
    return reference;
  }
  if (request.reference_result_id() != 0) {
    ASSIGN_OR_RETURN(
        const v1::Result result,
        LoadResultToRepeat(store, request.reference_result_id(), limits));
    ASSIGN_OR_RETURN(reference.steps, LoadStepKernels(store, result));
    reference.plan = result.plan();
  } else {
    std::vector<int64_t> ids;
    RETURN_IF_ERROR(store.Read([&](Connection& connection) -> Status {
      ASSIGN_OR_RETURN(
          ids, KernelsOfSteps(connection, request.reference_id(), launch));
      return OkStatus();
    }));
    for (const int64_t id : ids) {
      ASSIGN_OR_RETURN(reference.steps.emplace_back(),
                       LoadStoredKernel(store, id));
    }
  }
  for (const StoredKernel& step : reference.steps)
    reference.kernel_names.push_back(step.kernel.kernel_name());
  return reference;
}

}  // namespace clharvest
