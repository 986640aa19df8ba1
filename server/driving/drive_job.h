// The job that drives stored kernels: from a request to committed results.
#pragma once

#include <memory>

#include "server/jobs/job.h"

namespace clharvest {

// Returns a job that runs what `request` selects and lacks a result. The
// settings of `setup` take the place of the request's.
std::shared_ptr<Job> MakeDriveJob(Resources& resources, Store& store,
                                  JobSetup setup, v1::DriveRequest request);

}  // namespace clharvest
