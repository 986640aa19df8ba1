// Stores plans. Their data files are stored apart; see data_files.h.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "clharvest/v1/launch.pb.h"
#include "db/connection.h"
#include "db/results/data_files.h"

namespace clharvest {

// Stores the plan unless it is there, and returns its id.
int64_t StorePlan(Connection& connection, v1::LaunchPlan plan);

// Calls LoadData() for a stored plan's files.
void LoadPlanData(Connection& connection, v1::LaunchPlan& plan);

void DeleteUnusedPlans(Connection& connection);

}  // namespace clharvest
