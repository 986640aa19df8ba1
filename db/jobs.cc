#include "db/jobs.h"

#include "base/launch_data.h"
#include "base/message_fields.h"
#include "base/version.h"

namespace clharvest {
namespace {

int64_t StartJob(Connection& connection, const std::string& kind,
                 const SqlValue& request) {
  return connection.Insert(
      "INSERT INTO job (kind, request, clharvest_version) VALUES (?, ?, ?)",
      {kind, request, Version()});
}

}  // namespace

int64_t StartAddJob(Connection& connection) {
  return StartJob(connection, "ADD", nullptr);
}

int64_t StartDriveJob(Connection& connection, v1::DriveRequest request) {
  if (request.settings().has_launch()) {
    for (v1::Fill::Data* data :
         DataOf(*request.mutable_settings()->mutable_launch())) {
      data->clear_content();
    }
  }
  return StartJob(connection, "DRIVE", ToJson(request));
}

std::string FinalState(const Status& status) {
  if (status.ok()) return "DONE";
  return absl::IsCancelled(status) ? "CANCELLED" : "FAILED";
}

Status FinishJob(Store& store, int64_t id, Status status) {
  status.Update(store.Write([&](Connection& connection) {
    connection.Execute(
        "UPDATE job SET state = ?, finished_at = "
        "strftime('%Y-%m-%dT%H:%M:%fZ') "
        "WHERE id = ?",
        {FinalState(status), id});
    return OkStatus();
  }));
  return status;
}

}  // namespace clharvest
