// Makes launch specs of the snapshots in a capture's journal.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <vector>

#include "base/status.h"
#include "clharvest/v1/launch.pb.h"

namespace clharvest {

// Returns a data file as a launch names it, by its digest.
using CapturedData =
    std::function<StatusOr<v1::Fill::Data>(const std::string&)>;

// These throw if an entry is malformed. The specs name no kernels or programs.

StatusOr<v1::LaunchSpec> LaunchOfSnapshot(const nlohmann::json& snapshot,
                                          const CapturedData& data);

// A buffer that changes between two steps, as when the host writes to it,
// counts as a new buffer from then on.
StatusOr<v1::LaunchSpec> SequenceOfSnapshots(
    const std::vector<nlohmann::json>& snapshots, const CapturedData& data);

}  // namespace clharvest
