#pragma once

#include "clharvest/v1/research.pb.h"
#include "db/queries/row_stream.h"

namespace clharvest {

// Streams a stored data set. A mapping set has the columns of the published
// DevMap tables.
Status ExportDataset(Connection& connection,
                     const v1::ExportDatasetRequest& request,
                     const RowSink& sink);

}  // namespace clharvest
