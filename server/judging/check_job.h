// The job that judges stored candidates against a stored reference. For each
// device and size, a first task chooses the reference's plans, and further
// tasks judge a few candidates each on the trials that follow from those.
#pragma once

#include <memory>

#include "server/jobs/job.h"

namespace clharvest {

// `request` must have its seeds, a reference_id or examples, and
// stored_candidates. A
// candidate without kernels is skipped. The settings of `setup` take the place
// of the request's.
std::shared_ptr<Job> MakeCheckJob(Resources& resources, Store& store,
                                  JobSetup setup, v1::CheckRequest request);

}  // namespace clharvest
