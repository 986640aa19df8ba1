#pragma once

#include <string>

#include "db/connection.h"
#include "db/imports/records.h"

namespace clharvest {

// Reads all of a clharvest database, at the latest schema version, as records
// for another one. Records that were imported into it keep their identity, so
// they count once however they arrive.
Status ExportRecords(Connection& connection, const std::string& path,
                     const DataSink& data_sink, const RecordSink& sink);

}  // namespace clharvest
