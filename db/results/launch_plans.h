// Stores plans. The content of their data files is stored apart, once for each
// file.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "clharvest/v1/launch.pb.h"
#include "db/connection.h"

namespace clharvest {

// Moves the files' content out of the messages and into the database. Returns
// their digests.
std::vector<std::string> StoreData(Connection& connection,
                                   const std::vector<v1::Fill::Data*>& files);

// Gives the files their content back from the database.
void LoadData(Connection& connection,
              const std::vector<v1::Fill::Data*>& files);

// Stores the plan unless it is there, and returns its id. Its data files must
// have their content and digests.
int64_t StorePlan(Connection& connection, v1::LaunchPlan plan);

// Gives a stored plan the content of its data files.
void LoadPlanData(Connection& connection, v1::LaunchPlan& plan);

void DeleteUnusedPlans(Connection& connection);

}  // namespace clharvest
