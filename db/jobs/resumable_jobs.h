// The jobs that drive or check kernels. Their rows say who runs them and how
// far they are, so that any process can list, follow, cancel or carry on any of
// them.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "base/limits.h"
#include "base/process/job_owner.h"
#include "clharvest/v1/service.pb.h"
#include "db/connection.h"

namespace clharvest {

// What a job was asked to do, with complete settings. A check names its
// reference and candidates by their ids.
using JobRequest = std::variant<v1::DriveRequest, v1::CheckRequest>;

inline v1::Job::Kind KindOf(const JobRequest& request) {
  return std::holds_alternative<v1::DriveRequest>(request) ? v1::Job::DRIVE
                                                           : v1::Job::CHECK;
}

int64_t AddJob(Connection& connection, JobRequest request);

// The latest job that asked for the same work, unless it is done or running.
std::optional<int64_t> FindUnfinishedJob(Connection& connection,
                                         const JobRequest& request);

// The jobs that a server was running when it ended.
std::vector<int64_t> FindServersJobs(Connection& connection);

// As it was added.
StatusOr<JobRequest> LoadJobRequest(Connection& connection, int64_t id);

void TakeOverJob(Connection& connection, int64_t id, const JobOwner& owner,
                 bool for_server);

// False once it has been cancelled, or claimed by another.
bool OwnsJob(Connection& connection, int64_t id, const JobOwner& owner);

void SetTotalLaunches(Connection& connection, int64_t id, int64_t total);
void AddProgress(Connection& connection, int64_t id, int64_t finished,
                 int64_t found);

// For a job that is running. Empty clears it.
void SetJobMessage(Connection& connection, int64_t id,
                   const std::string& message);

// What tells the job from those of other databases. Empty if there is none.
std::string JobUid(Connection& connection, int64_t id);

// Fails if one more job, of this many launches, would be too much to queue.
Status CheckRoomForJob(Connection& connection, int64_t launches,
                       const Limits& limits);

// Without a status, the job is left as interrupted.
void ReleaseJob(Connection& connection, int64_t id, const JobOwner& owner,
                const std::optional<Status>& status);

StatusOr<v1::Job> LoadJob(Connection& connection, int64_t id);
v1::ListJobsResponse ListJobs(Connection& connection);
StatusOr<v1::Job> CancelJob(Connection& connection, int64_t id);

// Some of the job's results, in order, from the first whose id is greater.
std::vector<v1::Result> LoadJobResults(Connection& connection, int64_t id,
                                       int64_t after);

// The same for its verdicts.
std::vector<v1::CandidateVerdict> LoadJobVerdicts(Connection& connection,
                                                  int64_t id, int64_t after);

}  // namespace clharvest
