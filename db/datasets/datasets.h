// The named sets of cpu_gpu_mapping_set.
#pragma once

#include <string>

#include "clharvest/v1/research.pb.h"
#include "db/connection.h"
#include "db/results/stored_devices.h"

namespace clharvest {

// `cpu` and `gpu` stand for the request's selectors.
StatusOr<v1::CreateDatasetResponse> CreateDataset(
    Connection& connection, const v1::CreateDatasetRequest& request,
    const DeviceResults& cpu, const DeviceResults& gpu);

// NOT_FOUND, with the names that would do, unless there is such a set.
Status FindDataset(Connection& connection, const std::string& name);

void RemoveDataset(Connection& connection, const std::string& name);

// Identifies a set that was made here, in any database that it is merged into.
// Empty for any other.
std::string MadeSetDigest(Connection& connection, const std::string& name);

}  // namespace clharvest
