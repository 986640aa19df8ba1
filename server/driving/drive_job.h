// The job behind `drive` and `run`, which launches stored kernels and commits
// their results.
#pragma once

#include <memory>

#include "server/jobs/job.h"

namespace clharvest {

// Returns a job that runs the launches which `request` selects and which lack a
// result. The settings of `setup` take the place of the request's. `resources`
// and `store` must outlive the job.
std::shared_ptr<Job> MakeDriveJob(Resources& resources, Store& store,
                                  JobSetup setup, v1::DriveRequest request);

}  // namespace clharvest
