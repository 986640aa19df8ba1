// Prepares a job: completes a request's settings, and selects its devices.
#pragma once

#include <stop_token>
#include <vector>

#include "clharvest/v1/service.pb.h"
#include "driver/devices/device_catalog.h"
#include "driver/devices/device_selection.h"
#include "server/resources.h"

namespace clharvest {

// Settings that have been checked and completed, with their devices.
struct JobSetup {
  v1::DriveSettings settings;
  DeviceCatalog catalog;
  std::vector<SelectedDevice> devices;
};

// Fails if a setting is wrong or a selector matches no device. Unless it is for
// a dry run, it stores the launch's large data files.
StatusOr<JobSetup> SetUpJob(Resources& resources,
                            const v1::DriveSettings& settings,
                            const std::stop_token& stop, bool dry_run = false);

}  // namespace clharvest
