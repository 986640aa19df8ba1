// The rows of verdicts.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "clharvest/v1/check.pb.h"
#include "db/connection.h"

namespace clharvest {

// Its plan has the content of its data. Only a merged row has a `uid` and a
// record already. Returns the row's id.
int64_t StoreVerdict(Connection& connection,
                     const v1::CandidateVerdict& verdict,
                     const std::string& uid = "",
                     std::optional<int64_t> record_id = std::nullopt);

// For a row that exists, with its device's name as it was stored.
v1::CandidateVerdict LoadVerdict(Connection& connection, int64_t id);

}  // namespace clharvest
