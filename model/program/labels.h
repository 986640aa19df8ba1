// Labels are names and values that a user attaches to kernels.
#pragma once

#include <google/protobuf/struct.pb.h>

#include <string>
#include <vector>

#include "base/status.h"

namespace clharvest {

using Labels = google::protobuf::Struct;

// Fails unless the labels fit in 64 KiB, are not nested, and have names that a
// query can spell.
Status CheckLabels(const Labels& labels);

// Copies `given` into `labels`; a null removes a label. Returns the sorted
// names of the labels that had another value.
std::vector<std::string> MergeLabels(const Labels& given, Labels& labels);

}  // namespace clharvest
