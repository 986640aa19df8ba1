#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/status.h"

namespace clharvest {

class Connection;

// PRAGMA application_id of our databases: "clhv".
inline constexpr int64_t kApplicationId = 0x636C6876;

// Script i takes a database from version i to version i + 1; an empty file is
// version 0. These are the files in db/schema.
std::vector<std::string> SchemaScripts();

// The database's schema version. Fails, with the reason, if another program
// made the database or if it is newer than `latest`. It only reads.
StatusOr<int64_t> SchemaVersion(Connection& connection, int64_t latest);

// Runs the scripts that the database has not had, all or none.
Status Migrate(Connection& connection, const std::vector<std::string>& scripts);

}  // namespace clharvest
