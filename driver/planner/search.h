// Hill climbing over recipes.
#pragma once

#include <optional>

#include "driver/planner/assessment.h"
#include "driver/planner/recipe.h"

namespace clharvest {

struct Candidate {
  Recipe recipe;
  Assessment assessment;
};

// The best recipe that is found by changing one thing at a time, from `start`.
// The search ends at a flawless one, or when no change helps, or after a fixed
// number of candidates, or once the assessor has counted `last_instruction`.
// It returns nothing if `start` cannot be drafted.
std::optional<Candidate> Search(const PlanTarget& problem, const Recipe& start,
                                int64_t last_instruction, Assessor& assessor);

}  // namespace clharvest
