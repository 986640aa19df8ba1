// The feature spaces. A new one is an entry in feature_spaces.cc.
#pragma once

#include <stop_token>

#include "clharvest/v1/research.pb.h"
#include "db/queries/row_stream.h"
#include "server/resources.h"

namespace clharvest {

v1::ListFeatureSpacesResponse ListFeatureSpaces();

// Takes the name in any letter case. A failure lists the spaces.
StatusOr<v1::FeatureSpace> FindFeatureSpace(const std::string& name);

// Computes and stores the feature vectors that the request needs, then answers
// it. `may_write` says whether the caller may write, and must be OK if any
// vector is missing.
Status QueryFeatures(Resources& resources, Store& store,
                     v1::QueryRequest request, const Status& may_write,
                     const RowSink& sink, const std::stop_token& stop);

}  // namespace clharvest
