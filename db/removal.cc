#include "db/removal.h"

#include "db/programs.h"
#include "db/results.h"

namespace clharvest {
namespace {

int64_t CountRows(Connection& connection, std::string_view from,
                  const SqlValue& value) {
  return connection
      .SelectInteger(fmt::format("SELECT count(*) FROM {}", from), {value})
      .value_or(0);
}

StatusOr<v1::RemoveResponse> RemoveOrigin(Connection& connection,
                                          const std::string& origin,
                                          bool dry_run) {
  v1::RemoveResponse removed;
  removed.set_kernels(CountRows(connection, "kernel WHERE origin = ?", origin));
  if (removed.kernels() == 0) {
    return NotFound("no stored kernel has the origin '{}'", origin);
  }
  removed.set_results(CountRows(connection,
                                "result WHERE static_features_id IN "
                                "(SELECT id FROM kernel WHERE origin = ?)",
                                origin));
  if (!dry_run) {
    connection.Execute("DELETE FROM kernel WHERE origin = ?", {origin});
  }
  return removed;
}

StatusOr<v1::RemoveResponse> RemoveJobResults(Connection& connection,
                                              int64_t job_id, bool dry_run) {
  if (CountRows(connection, "job WHERE id = ?", job_id) == 0) {
    return NotFound("there is no job with id {}", job_id);
  }
  v1::RemoveResponse removed;
  removed.set_results(CountRows(connection, "result WHERE job_id = ?", job_id));
  if (!dry_run) {
    connection.Execute("DELETE FROM result WHERE job_id = ?", {job_id});
  }
  return removed;
}

StatusOr<v1::RemoveResponse> RemoveTarget(Connection& connection,
                                          const v1::RemoveRequest& request) {
  switch (request.target_case()) {
    case v1::RemoveRequest::kOrigin:
      return RemoveOrigin(connection, request.origin(), request.dry_run());
    case v1::RemoveRequest::kJobId:
      return RemoveJobResults(connection, request.job_id(), request.dry_run());
    default:
      return InvalidArgument("the request does not say what to remove");
  }
}

}  // namespace

StatusOr<v1::RemoveResponse> Remove(Connection& connection,
                                    const v1::RemoveRequest& request) {
  StatusOr<v1::RemoveResponse> removed = RemoveTarget(connection, request);
  if (removed.ok() && !request.dry_run()) {
    DeleteUnusedPrograms(connection);
    DeleteUnusedPlans(connection);
  }
  return removed;
}

}  // namespace clharvest
