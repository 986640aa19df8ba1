// Resumes and follows jobs that are known only from their rows in the database.
#pragma once

#include <stop_token>

#include "server/jobs/job.h"

namespace clharvest {

// Takes over the jobs that an earlier server left, and runs them detached.
Status ResumeJobs(Resources& resources, Store& store);

// Sends all of a job's rows, in whichever process it runs, until it ends. Fails
// unless the job ends as DONE.
Status FollowJob(Store& store, int64_t id, const EventSink& send,
                 const std::stop_token& stop);

}  // namespace clharvest
