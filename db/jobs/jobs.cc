#include "db/jobs/jobs.h"

#include "base/version.h"

namespace clharvest {

int64_t StartJob(Connection& connection, const std::string& kind,
                 const std::string& request) {
  return connection.Insert(
      "INSERT INTO job (kind, request, clharvest_version) VALUES (?, ?, ?)",
      {kind, NullIfEmpty(request), Version()});
}

std::string FinalState(const Status& status) {
  if (status.ok()) return "DONE";
  return absl::IsCancelled(status) ? "CANCELLED" : "FAILED";
}

void SetFinalState(Connection& connection, int64_t id, const Status& status) {
  connection.Execute(
      "UPDATE job SET state = ?, finished_at = strftime('%Y-%m-%dT%H:%M:%fZ') "
      "WHERE id = ?",
      {FinalState(status), id});
}

Status FinishJob(Store& store, int64_t id, Status status) {
  status.Update(store.Write([&](Connection& connection) {
    SetFinalState(connection, id, status);
    return OkStatus();
  }));
  return status;
}

}  // namespace clharvest
