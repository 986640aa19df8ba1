// Splits a data set into folds for cross-validation.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/status.h"

namespace clharvest {

struct FoldMember {
  int64_t rows = 0;
  // Members that have any of these keys in common go into the same fold. Each
  // member has at least one.
  std::vector<std::string> ties;
};

// Returns the fold of each member, from 0. Folds have nearly equal numbers of
// rows, and depend on the ties and the seed, not on the members' order. Fails
// if a fold would be empty.
StatusOr<std::vector<int>> AssignFolds(const std::vector<FoldMember>& members,
                                       int folds, int64_t seed);

}  // namespace clharvest
