// Gives automatic sizes their numbers. The size that is found is stored as part
// of the launch's plan, under the requested size "auto". So a resumed job, a
// later device and a merged database all take it from there.
#pragma once

#include "server/jobs/job.h"

namespace clharvest {

// Sets the global size of each automatic size in the task: to that of the
// kernel's stored plan, or else to what a search on all of the job's devices
// finds. A kernel that breaks a card in the search is taken out of the task.
Status ResolveAutomaticSizes(Job& job, Task& task);

// Takes out the kernel's plans for automatic sizes that have another number of
// work-items, as a plan for another seed or dialect may.
void DropPlansOfOtherSizes(KernelTask& kernel);

}  // namespace clharvest
