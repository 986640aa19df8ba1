// Stored plans. The content of data files is kept apart from them, once each.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "clharvest/v1/launch.pb.h"
#include "db/connection.h"

namespace clharvest {

// Moves the content to the database, and returns its digests.
std::vector<std::string> StoreData(Connection& connection,
                                   const std::vector<v1::Fill::Data*>& files);

// The inverse.
void LoadData(Connection& connection,
              const std::vector<v1::Fill::Data*>& files);

// Returns the id of the plan, whose data has its content and digests.
int64_t StorePlan(Connection& connection, v1::LaunchPlan plan);

// Gives a stored plan the content of its data files.
void LoadPlanData(Connection& connection, v1::LaunchPlan& plan);

void DeleteUnusedPlans(Connection& connection);

}  // namespace clharvest
