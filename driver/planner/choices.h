// What to give a slot, judging by what the kernel does with it.
#pragma once

#include <string>
#include <vector>

#include "driver/planner/recipe.h"

namespace clharvest {

Recipe FirstGuess(const PlanTarget& problem);

// What else the slot might be given, likeliest first.
std::vector<Choice> Alternatives(const PlanTarget& problem, size_t slot);

// Says in the plan what each argument was taken for.
void NameRoles(const PlanTarget& problem, v1::LaunchPlan& plan);

// `is_bound` says whether it bounds the work-items.
v1::FieldRole::Role RoleOf(const Use& use, bool in_memory, bool is_bound);

// For each slot, what it is taken for.
std::vector<v1::FieldRole::Role> RolesOf(const PlanTarget& problem,
                                         const Shape& shape);

}  // namespace clharvest
