// The free labels of kernels.
#pragma once

#include <google/protobuf/struct.pb.h>

#include <string>
#include <vector>

#include "base/status.h"

namespace clharvest {

using Labels = google::protobuf::Struct;

// Fails unless they are few and flat, with names that a query can spell.
Status CheckLabels(const Labels& labels);

// Puts `given` over `labels`, where a null removes one. Returns the names of
// those that had another value, sorted.
std::vector<std::string> MergeLabels(const Labels& given, Labels& labels);

}  // namespace clharvest
