// Explains a result's plan and outcome in words, for `show`.
#pragma once

#include <string>

#include "clharvest/v1/result.pb.h"

namespace clharvest {

std::string DescribePlan(const v1::LaunchPlan& plan);

// Returns an empty string where the result's detail says it all.
std::string ExplainOutcome(const v1::Result& result);

}  // namespace clharvest
