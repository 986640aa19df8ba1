// The job that judges stored candidates against a stored reference, in one
// round for each device and size.
#pragma once

#include <memory>

#include "server/jobs/job.h"

namespace clharvest {

// `request` has been through PrepareCheck(). A candidate without kernels is
// skipped. The settings of `setup` take the place of the request's.
std::shared_ptr<Job> MakeCheckJob(Resources& resources, Store& store,
                                  JobSetup setup, v1::CheckRequest request);

}  // namespace clharvest
