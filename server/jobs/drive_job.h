// Driving stored kernels: from a request to committed results.
#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "server/jobs/job_setup.h"

namespace clharvest {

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
