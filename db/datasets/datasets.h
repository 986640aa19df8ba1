// Makes, finds and removes data sets, which are the named sets of the view
// cpu_gpu_mapping_set.
#pragma once

#include <string>

#include "clharvest/v1/research.pb.h"
#include "db/connection.h"
#include "db/results/stored_devices.h"

namespace clharvest {

// `cpu` and `gpu` are the devices that the request's selectors resolved to.
StatusOr<v1::CreateDatasetResponse> CreateDataset(
    Connection& connection, const v1::CreateDatasetRequest& request,
    const DeviceResults& cpu, const DeviceResults& gpu);

// Fails with NOT_FOUND, listing the sets that exist, unless one has this name.
Status FindDataset(Connection& connection, const std::string& name);

void RemoveDataset(Connection& connection, const std::string& name);

// Returns a digest that identifies a set made by CreateDataset(), in any
// database that it is merged into. It is empty for any other set.
std::string MadeSetDigest(Connection& connection, const std::string& name);

}  // namespace clharvest
