#pragma once

#include "clharvest/v1/query.pb.h"
#include "db/connection.h"
#include "db/queries/row_stream.h"

namespace clharvest {

// Streams a public table. An unknown table or column is INVALID_ARGUMENT, and
// the message lists the valid names.
Status StreamQuery(Connection& connection, const v1::QueryRequest& request,
                   const RowSink& sink);

}  // namespace clharvest
