// Driving stored kernels: from a request to committed results.
#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "clharvest/v1/service.pb.h"
#include "driver/devices/device_catalog.h"
#include "driver/devices/device_selection.h"
#include "server/resources.h"

namespace clharvest {

// Settings that have been checked, with the devices that they select.
struct JobSetup {
  v1::DriveSettings settings;
  DeviceCatalog catalog;
  std::vector<SelectedDevice> devices;
};

// Checks and comparisons run on this machine, even if there is a fleet.
enum class Venue { kJobDevices, kThisMachine };

StatusOr<JobSetup> SetUpJob(Resources& resources,
                            const v1::DriveSettings& settings,
                            const std::stop_token& stop,
                            Venue venue = Venue::kJobDevices);

// Returns false if the client has gone.
using EventSink = std::function<bool(const v1::JobEvent&)>;

// Runs what `request` selects and lacks a result, under `setup`. `send` is
// called on this thread, and only for what is committed. If a device turns out
// to be unhealthy, the others finish their work before its failure is returned.
// A detached job goes on after this returns.
Status RunDriveJob(Resources& resources, Store& store, const JobSetup& setup,
                   const v1::DriveRequest& request, const EventSink& send,
                   std::stop_source& stop);

// Claims the jobs that an earlier server left, and runs them detached.
Status ResumeJobs(Resources& resources, Store& store);

Status FollowJob(Store& store, int64_t id, const EventSink& send,
                 const std::stop_token& stop);

}  // namespace clharvest
