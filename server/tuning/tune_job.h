// The job that tunes kernels. Each round first screens the variants: it judges
// them as a check does, and times them briefly. The fastest few then meet in a
// final. All of this is stored as verdicts, so it resumes as a check does.
#pragma once

#include <memory>

#include "server/jobs/job.h"

namespace clharvest {

// Each of the checks has been through PrepareCheck().
std::shared_ptr<Job> MakeTuneJob(Resources& resources, Store& store,
                                 JobSetup setup, worker::Tunings tunings);

}  // namespace clharvest
