// The rows of drive, check and tuning jobs. A row names the job's owner and
// counts its progress, so that any process can list, follow, cancel or resume
// the job.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "base/limits.h"
#include "base/process/job_owner.h"
#include "clharvest/v1/service.pb.h"
#include "clharvest/worker/tuning.pb.h"
#include "db/connection.h"

namespace clharvest {

// What a job was asked to do, with complete settings. A check names its
// reference and candidates by their ids.
using JobRequest =
    std::variant<v1::DriveRequest, v1::CheckRequest, worker::Tunings>;

inline v1::Job::Kind KindOf(const JobRequest& request) {
  if (std::holds_alternative<worker::Tunings>(request)) return v1::Job::TUNE;
  return std::holds_alternative<v1::DriveRequest>(request) ? v1::Job::DRIVE
                                                           : v1::Job::CHECK;
}

int64_t AddJob(Connection& connection, JobRequest request);

// Returns the latest job that asked for the same work, unless that job is done
// or running.
std::optional<int64_t> FindUnfinishedJob(Connection& connection,
                                         const JobRequest& request);

// Returns the jobs that a server was running when it ended.
std::vector<int64_t> FindServersJobs(Connection& connection);

// Returns the request that AddJob() stored.
StatusOr<JobRequest> LoadJobRequest(Connection& connection, int64_t id);

void TakeOverJob(Connection& connection, int64_t id, const JobOwner& owner,
                 bool for_server);

// Returns false once the job has been cancelled, or taken over by another
// owner.
bool OwnsJob(Connection& connection, int64_t id, const JobOwner& owner);

void SetTotalLaunches(Connection& connection, int64_t id, int64_t total);
// Adds `finished` to the job's finished launches, and `found` to its total.
void AddProgress(Connection& connection, int64_t id, int64_t finished,
                 int64_t found);

// Sets the message of a running job. An empty message clears it.
void SetJobMessage(Connection& connection, int64_t id,
                   const std::string& message);

// Returns the identifier that tells the job from those of other databases, or
// an empty string if there is no such job.
std::string JobUid(Connection& connection, int64_t id);

// Fails if one more job, of this many launches, would exceed the limit jobs or
// queued-launches.
Status CheckRoomForJob(Connection& connection, int64_t launches,
                       const Limits& limits);

// Gives up the job, if `owner` still owns it, and records `status` as its end.
// Without a status, the job is left as interrupted.
void ReleaseJob(Connection& connection, int64_t id, const JobOwner& owner,
                const std::optional<Status>& status);

StatusOr<v1::Job> LoadJob(Connection& connection, int64_t id);
v1::ListJobsResponse ListJobs(Connection& connection);
StatusOr<v1::Job> CancelJob(Connection& connection, int64_t id);

// Returns the next page of the job's results whose ids are greater than
// `after`, in order of id.
std::vector<v1::Result> LoadJobResults(Connection& connection, int64_t id,
                                       int64_t after);

// Does the same for the job's verdicts.
std::vector<v1::CandidateVerdict> LoadJobVerdicts(Connection& connection,
                                                  int64_t id, int64_t after);

}  // namespace clharvest
