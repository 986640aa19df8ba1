// Finds the plan that a kernel has for a request. A plan is made once: it is
// stored with the first result that has it, and every later launch takes it
// from there. So plans are merged and removed with their results. A check's
// reference gets no result, so its plans have a table of their own, which a
// merge leaves behind.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "clharvest/v1/service.pb.h"
#include "clharvest/worker/task.pb.h"
#include "db/connection.h"
#include "db/kernels/kernel_sets.h"

namespace clharvest {

// Returns the kernel's plans, by PlanKey(), for the seed, input rule and launch
// spec of `settings`, which must be complete. Their data files have no content.
//
// A size at which the planner found that no launch is valid has a misfit. It is
// kept only for the empty dialect.
//
// Among several plans for one size, one that the checker simulated comes first,
// then one that a result has, then that of the newest planner, and then the
// latest. With `replan`, only the plans of the job `job_id` count. Plans of a
// planner before `least_version` never do.
std::map<std::string, worker::Planned> LoadStoredPlans(
    Connection& connection, int64_t kernel_id,
    const v1::DriveSettings& settings, int64_t job_id,
    int64_t least_version = 0);

// Stores a plan that the check `job_id` made under `settings`, unless the
// kernel has been removed. The plan has its own seed, and the content of its
// data.
void StoreReferencePlan(Connection& connection, const worker::MadePlan& made,
                        const v1::DriveSettings& settings, int64_t job_id);

// Returns what LoadStoredPlans() does. If `settings` have
// plans_of_build_options, it returns the plans of the same kernel under those
// options instead. These come without their memory check, which was of another
// program.
std::map<std::string, worker::Planned> LoadPlansToTake(
    Connection& connection, int64_t kernel_id,
    const v1::DriveSettings& settings, int64_t job_id);

// Counts the current plans of these kernels that a planner before `version`
// made.
int64_t CountOlderPlans(Connection& connection, const KernelSet& kernels,
                        int64_t version);

}  // namespace clharvest
