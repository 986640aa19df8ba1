// Splitting a data set for cross-validation.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/status.h"

namespace clharvest {

struct FoldMember {
  int64_t rows = 0;
  // Members that share a tie share a fold. There is at least one.
  std::vector<std::string> ties;
};

// The fold of each member, from 0. Folds are of nearly equal rows, and depend
// on the ties and the seed, not on the order. Fails if one would be empty.
StatusOr<std::vector<int>> AssignFolds(const std::vector<FoldMember>& members,
                                       int folds, int64_t seed);

}  // namespace clharvest
