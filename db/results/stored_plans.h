// Which plan a kernel has for a request. A plan is made once: it is stored with
// the first result that has it, and every later launch takes it from there. So
// plans are merged and removed with their results.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "clharvest/v1/service.pb.h"
#include "clharvest/worker/checker.pb.h"
#include "db/connection.h"
#include "db/kernels/kernel_sets.h"

namespace clharvest {

// The kernel's plans for the seed, input rule and launch of `settings`, which
// are complete, by requested_size. Their data files have no content.
//
// Of several, one that was checked comes first, and then the latest. With
// `replan`, only the plans of the job `job_id` count.
std::map<std::string, worker::Planned> LoadStoredPlans(
    Connection& connection, int64_t kernel_id,
    const v1::DriveSettings& settings, int64_t job_id);

// The same, or with `plans_of_build_options` those of the kernel under these
// options. They come without their check, which was of another program.
std::map<std::string, worker::Planned> LoadPlansToTake(
    Connection& connection, int64_t kernel_id,
    const v1::DriveSettings& settings, int64_t job_id);

// How many plans of these kernels stand that a planner before `version` made.
int64_t CountOlderPlans(Connection& connection, const KernelSet& kernels,
                        int64_t version);

}  // namespace clharvest
