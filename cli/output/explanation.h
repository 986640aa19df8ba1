// A result's launch and verdict, in words.
#pragma once

#include <string>

#include "clharvest/v1/result.pb.h"

namespace clharvest {

std::string DescribePlan(const v1::LaunchPlan& plan);

// Empty where the result's detail says all.
std::string ExplainOutcome(const v1::Result& result);

}  // namespace clharvest
