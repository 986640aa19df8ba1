// Feature spaces as tables. Each vector is kept as one JSON array, so a new
// space needs no new table or column.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "clharvest/v1/query.pb.h"
#include "clharvest/v1/research.pb.h"
#include "clharvest/worker/features.pb.h"
#include "db/connection.h"

namespace clharvest {

// Defines the space as a temporary view on this connection, which StreamQuery()
// can then read. It has a row for each named kernel with a source, or for each
// planned result.
void DefineFeatureTable(Connection& connection, const v1::FeatureSpace& space);

// Returns the ids of the kernels or results whose vectors the request may need,
// and that lack one of this extractor's version.
StatusOr<std::vector<int64_t>> MissingVectors(Connection& connection,
                                              const v1::FeatureSpace& space,
                                              v1::QueryRequest request);

// Does nothing if the kernel or result has been removed.
void StoreVector(Connection& connection, const v1::FeatureSpace& space,
                 int64_t id, const worker::Features& features);

}  // namespace clharvest
