// The one rule for when two launches are the same.
#pragma once

#include <string>

#include "clharvest/v1/launch.pb.h"

namespace clharvest {

// Returns a digest that is equal for plans that run the same shapes on the same
// main inputs. It leaves out names, the arguments' roles and what the checker
// found. It is stored, so it must never change.
std::string PlanDigest(const v1::LaunchPlan& plan);

// Returns bytes that encode all that decides the main content of one argument
// of a workload, apart from the seed and the argument's layout. They are only
// for comparing, and have nothing to do with the planner's Recipe.
std::string ContentRecipe(const v1::ArgumentPlan& planned);

}  // namespace clharvest
