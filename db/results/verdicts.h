// The rows of verdicts.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "clharvest/v1/check.pb.h"
#include "db/connection.h"

namespace clharvest {

// A row always names two kernels. If the reference is arrays, both are the
// candidate.
inline int64_t StoredReferenceId(const v1::CandidateVerdict& verdict) {
  return verdict.expected_digest().empty() ? verdict.reference_id()
                                           : verdict.static_features_id();
}

// Stores a verdict, and returns the row's id. Its plans must have the content
// of their data files. `uid` and `record_id` are given only for a row from a
// merge.
int64_t StoreVerdict(Connection& connection,
                     const v1::CandidateVerdict& verdict,
                     const std::string& uid = "",
                     std::optional<int64_t> record_id = std::nullopt);

// Returns false if the verdict's job has one for that candidate, device and
// size already, as it has when a task is done twice, or if one of its two
// kernels has been removed meanwhile.
bool IsVerdictWanted(Connection& connection,
                     const v1::CandidateVerdict& verdict);

// Returns the ids of a job's verdicts on one device at one size, by
// candidate_index, which is from `first` to just before `end`.
std::map<int, int64_t> FindJobVerdicts(Connection& connection, int64_t job_id,
                                       const v1::Device& device,
                                       const std::string& requested_size,
                                       int first, int end);

bool HasVerdict(Connection& connection, int64_t id);

// Returns a verdict that exists, with its device's name as it was stored.
v1::CandidateVerdict LoadVerdict(Connection& connection, int64_t id);

}  // namespace clharvest
