#include "server/driving/work_survey.h"

#include "db/kernels/kernel_notes.h"
#include "db/kernels/kernels.h"
#include "db/kernels/sequence_kernels.h"
#include "model/launch/sequence_spec.h"

namespace clharvest {
namespace {

// The kernels for which having an attempt in a series does not settle it.
KernelSet Doubtful(Connection& connection, const DeviceWork& work,
                   const KernelSet& sizeless) {
  KernelSet sized = KernelSet::SizedIn(connection, work.scope());
  if (work.MustReadStoredResults()) return sized |= sizeless;
  // One kind may have replaced the other.
  KernelSet doubtful = sized & sizeless;
  doubtful |= KernelSet::ThatBrokeDevice(connection, work.scope());
  for (const v1::Outcome outcome : work.OutcomesToReread()) {
    doubtful |= KernelSet::WithOutcome(connection, work.scope(), outcome);
  }
  for (const auto& [name, value] : work.CurrentLimits())
    doubtful |= KernelSet::EndedBelow(connection, work.scope(), name, value);
  return doubtful;
}

Status CheckSuits(Connection& connection, const v1::Kernel& first,
                  const v1::LaunchSpec& launch) {
  ASSIGN_OR_RETURN(const std::vector<int64_t> ids,
                   KernelsOfSteps(connection, first.id(), launch));
  std::vector<v1::Signature> signatures;
  for (const int64_t id : ids) {
    const v1::Kernel kernel =
        id == first.id() ? first : LoadKernel(connection, id).value();
    if (!kernel.has_signature()) return OkStatus();
    signatures.push_back(kernel.signature());
  }
  return BindSteps(launch, first.kernel_name(), signatures).status();
}

}  // namespace

StatusOr<KernelSet> KernelsForLaunch(Connection& connection,
                                     const KernelSet& selected,
                                     v1::LaunchSpec& launch) {
  KernelSet kept;
  KernelSet named;
  for (const int64_t id : selected.Ids()) {
    const std::optional<v1::Kernel> kernel = LoadKernel(connection, id);
    if (!kernel || !IsForKernel(launch, *kernel)) continue;
    kept.Add(id);
    if (!kernel->kernel_name().empty()) named.Add(id);
  }
  if (kept.size() == 0 && selected.size() > 0)
    return NotFound(
        "the launch is for '{}', and no selected kernel has that name",
        launch.kernel_name());
  RETURN_IF_ERROR(LocateSteps(connection, named, selected, launch));
  for (const int64_t id : named.Ids())
    RETURN_IF_ERROR(
        CheckSuits(connection, LoadKernel(connection, id).value(), launch));
  return kept;
}

std::vector<v1::LaunchSpec> OwnLaunchesToRun(
    Connection& connection, int64_t id, const v1::DriveSettings& settings) {
  if (settings.has_launch()) return {};
  std::vector<v1::LaunchSpec> launches = LoadOwnLaunches(connection, id);
  std::erase_if(launches, [&](const v1::LaunchSpec& launch) {
    return launch.captured() != (settings.inputs() == v1::INPUTS_CAPTURED);
  });
  return launches;
}

bool RunsWithoutOwnLaunch(const v1::DriveSettings& settings) {
  return settings.has_launch() || settings.inputs() != v1::INPUTS_CAPTURED;
}

bool IsForKernel(const v1::LaunchSpec& launch, const v1::Kernel& kernel) {
  return launch.kernel_name().empty() || kernel.kernel_name().empty() ||
         kernel.kernel_name() == launch.kernel_name();
}

Survey SurveyWork(Connection& connection, const KernelSet& selected,
                  const std::vector<DeviceWork>& devices) {
  Survey survey;
  const auto look_closely = [&](int64_t id, const DeviceWork& work) {
    const DeviceWork::Remaining remaining =
        work.FindRemaining(LoadAttempts(connection, id, work.scope()));
    survey.pending_launches += std::ssize(remaining.sizes);
    survey.skipped_launches += remaining.skipped;
    if (!remaining.sizes.empty()) survey.kernels.Add(id);
  };
  for (const DeviceWork& work : devices) {
    KernelSet own;
    for (const int64_t id :
         (selected & KernelSet::WithOwnLaunches(connection)).Ids()) {
      for (const v1::LaunchSpec& launch :
           OwnLaunchesToRun(connection, id, work.settings())) {
        own.Add(id);
        const DeviceWork own_work = work.With(launch);
        survey.all_launches += std::ssize(own_work.series());
        look_closely(id, own_work);
      }
    }
    if (!RunsWithoutOwnLaunch(work.settings())) continue;
    const KernelSet usual = selected - own;
    const KernelSet sizeless = KernelSet::Attempted(connection, work.scope());
    const KernelSet doubtful = usual & Doubtful(connection, work, sizeless);
    const KernelSet plain = usual - doubtful - sizeless;
    for (const std::string& series : work.series()) {
      const KernelSet missing =
          plain - KernelSet::Attempted(connection, series);
      survey.all_launches += usual.size();
      survey.pending_launches += missing.size();
      survey.kernels |= missing;
    }
    for (const int64_t id : doubtful.Ids()) look_closely(id, work);
  }
  return survey;
}

}  // namespace clharvest
