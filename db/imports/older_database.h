#pragma once

#include <string>

#include "base/limits.h"
#include "clharvest/v1/import.pb.h"
#include "db/connection.h"
#include "db/imports/records.h"

namespace clharvest {

// Reads the tables static_features and dynamic_features of the Python tooling,
// one record for each row. Counts and means are taken as they stand. The
// earliest databases have no `driver`, and none has kernel names. It adds an
// index to the database.
Status ReadOlderDatabase(Connection& connection, const std::string& path,
                         const v1::ImportOptions& options, const Limits& limits,
                         const RecordSink& sink);

}  // namespace clharvest
