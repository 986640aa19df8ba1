// The one rule for when two launches are the same.
#pragma once

#include <string>

#include "clharvest/v1/launch.pb.h"

namespace clharvest {

// Equal for plans that run the same shapes on the same main inputs. It covers
// no name, no word about an argument's role, and nothing that the checker
// found. It is stored, so it must never change.
std::string PlanDigest(const v1::LaunchPlan& plan);

// Returns all that decides the main content of one argument of a workload,
// beside the seed and the argument's layout. The bytes are only for comparing.
std::string ContentRecipe(const v1::ArgumentPlan& planned);

}  // namespace clharvest
