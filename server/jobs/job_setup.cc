#include "server/jobs/job_setup.h"

#include "base/strings.h"
#include "db/results/data_files.h"
#include "model/launch/launch_data.h"
#include "server/jobs/job_settings.h"

namespace clharvest {

StatusOr<JobSetup> SetUpJob(Resources& resources,
                            const v1::DriveSettings& settings,
                            const std::stop_token& stop, bool dry_run) {
  JobSetup setup;
  ASSIGN_OR_RETURN(
      setup.settings,
      CompleteSettings(settings, resources.limits(), resources.workers()));
  ASSIGN_OR_RETURN(setup.catalog, resources.JobDevices(stop));
  if (resources.fleet() != nullptr && setup.catalog.devices.empty()) {
    return FailedPrecondition(
        "no machine has joined the fleet yet; start `clharvest worker` on "
        "one{}{}",
        setup.catalog.warnings.empty() ? "" : "\n",
        Join(setup.catalog.warnings, "\n"));
  }
  auto devices =
      SelectDevices(setup.catalog.devices,
                    {settings.devices().begin(), settings.devices().end()});
  if (!devices.ok()) {
    std::vector<std::string> lines = setup.catalog.warnings;
    lines.insert(lines.begin(), MessageOf(devices.status()));
    lines.insert(lines.end(), setup.catalog.advice.begin(),
                 setup.catalog.advice.end());
    return Status(devices.status().code(), Join(lines, "\n"));
  }
  setup.devices = *std::move(devices);
  if (!dry_run && setup.settings.has_launch() &&
      NeedsAdmitting(*setup.settings.mutable_launch())) {
    ASSIGN_OR_RETURN(Store * store, resources.OpenStore(true));
    RETURN_IF_ERROR(
        AdmitData(*store, DataOf(*setup.settings.mutable_launch())));
  }
  return setup;
}

}  // namespace clharvest
