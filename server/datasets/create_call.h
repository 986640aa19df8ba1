// Handles one CreateDataset call. It chooses the rows on one snapshot, adds
// their features, stores them in batches, and describes the set in a card.
#pragma once

#include <stop_token>

#include "clharvest/v1/research.pb.h"
#include "server/resources.h"

namespace clharvest {

StatusOr<v1::CreateDatasetResponse> RunCreateDataset(
    Resources& resources, v1::CreateDatasetRequest request,
    const std::stop_token& stop);

}  // namespace clharvest
