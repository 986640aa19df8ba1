// Handles one Check call. It stores the programs that came with the request,
// and then runs a check job on them.
#pragma once

#include <functional>
#include <stop_token>

#include "clharvest/v1/service.pb.h"
#include "server/jobs/job_setup.h"

namespace clharvest {

// Checks and completes the request, and stores its programs, so that it is fit
// for a job. `send` hears what became of the candidates.
StatusOr<JobSetup> PrepareCheck(
    Resources& resources, v1::CheckRequest& request,
    const std::function<Status(const v1::CheckEvent&)>& send,
    const std::stop_token& stop);

// `send` is called on this thread, and only for what is committed. Its failure
// stops the job.
Status RunCheck(Resources& resources, v1::CheckRequest request,
                const std::function<Status(const v1::CheckEvent&)>& send,
                std::stop_source& stop);

}  // namespace clharvest
