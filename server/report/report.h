// The HTML report: one page that holds its data and scripts, and works offline.
#pragma once

#include <functional>
#include <stop_token>

#include "clharvest/v1/service.pb.h"
#include "db/connection.h"

namespace clharvest {

using ReportSink = std::function<Status(const v1::ReportPiece&)>;

// Sends the page in pieces. `connection` is one from Store::ReadApart(). A
// failure of `send` ends it.
Status WriteReport(Connection& connection, const v1::GetReportRequest& request,
                   const ReportSink& send, const std::stop_token& stop);

}  // namespace clharvest
