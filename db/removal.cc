#include "db/removal.h"

#include "db/datasets/stored_sets.h"
#include "db/imports/imports.h"
#include "db/kernels/programs.h"
#include "db/message_rows.h"
#include "db/results/launch_plans.h"

namespace clharvest {
namespace {

Status RemoveOrigin(Connection& connection, const std::string& origin) {
  connection.Execute(
      "WITH doomed AS (SELECT id FROM kernel WHERE origin = ?), "
      "results AS (SELECT id, record_id FROM result "
      "WHERE static_features_id IN doomed) "
      "UPDATE record SET thinned = 1 WHERE id IN (SELECT record_id FROM "
      "results "
      "UNION SELECT record_id FROM mapping WHERE static_features_id IN doomed "
      "UNION SELECT record_id FROM verdict WHERE static_features_id IN doomed "
      "OR reference_id IN doomed "
      "UNION SELECT record_id FROM dataset WHERE id IN (SELECT dataset_id FROM "
      "dataset_row WHERE static_features_id IN doomed) "
      "UNION SELECT record_id FROM sample_set "
      "WHERE result_id IN (SELECT id FROM results))",
      {origin});
  if (connection.Execute("DELETE FROM kernel WHERE origin = ?", {origin}) ==
      0) {
    return NotFound("no stored kernel has the origin '{}'", origin);
  }
  return OkStatus();
}

Status RemoveJobResults(Connection& connection, int64_t job_id) {
  if (!connection.SelectInteger("SELECT 1 FROM job WHERE id = ?", {job_id})) {
    return NotFound("there is no job with id {}", job_id);
  }
  // So that merged results can be merged again.
  connection.Execute(
      "DELETE FROM record WHERE id IN "
      "(SELECT record_id FROM result WHERE job_id = ?1 UNION SELECT record_id "
      "FROM verdict WHERE job_id = ?1)",
      {job_id});
  for (const char* table : {"result", "verdict", "reference_plan",
                            "refused_answer", "mapping", "dataset"}) {
    connection.Execute(fmt::format("DELETE FROM {} WHERE job_id = ?", table),
                       {job_id});
  }
  return OkStatus();
}

v1::RemoveResponse CountRows(Connection& connection) {
  Rows row = connection.Select(
      "SELECT (SELECT count(*) FROM kernel) AS kernels, "
      "(SELECT count(*) FROM result) AS results, "
      "(SELECT count(*) FROM verdict) AS verdicts, "
      "(SELECT count(*) FROM dataset_row) AS dataset_rows, "
      "(SELECT count(*) FROM mapping) AS mapping_rows");
  row.Next();
  v1::RemoveResponse counts;
  ReadMessage(row, counts);
  return counts;
}

Status RemoveTarget(Connection& connection, const v1::RemoveRequest& request,
                    v1::RemoveResponse& removed) {
  const v1::RemoveResponse before = CountRows(connection);
  if (request.has_origin()) {
    RETURN_IF_ERROR(RemoveOrigin(connection, request.origin()));
  } else if (request.has_job_id()) {
    RETURN_IF_ERROR(RemoveJobResults(connection, request.job_id()));
  } else if (request.has_fleet_host()) {
    removed.set_fleet_devices(connection.Execute(
        "DELETE FROM fleet_device WHERE hostname = ?", {request.fleet_host()}));
    connection.Execute("DELETE FROM refused_answer WHERE hostname = ?",
                       {request.fleet_host()});
    if (removed.fleet_devices() == 0)
      return NotFound("the fleet has had no host '{}'", request.fleet_host());
  } else if (request.has_dataset()) {
    RETURN_IF_ERROR(FindDataset(connection, request.dataset()));
    RemoveDataset(connection, request.dataset());
  } else if (request.has_import_id()) {
    ASSIGN_OR_RETURN(const int64_t changed,
                     RemoveImport(connection, request.import_id()));
    removed.set_changed_results(changed);
  } else {
    return InvalidArgument("the request does not say what to remove");
  }
  const v1::RemoveResponse after = CountRows(connection);
  removed.set_kernels(before.kernels() - after.kernels());
  removed.set_results(before.results() - after.results());
  removed.set_verdicts(before.verdicts() - after.verdicts());
  removed.set_mapping_rows(before.mapping_rows() - after.mapping_rows());
  removed.set_dataset_rows(before.dataset_rows() - after.dataset_rows());
  return OkStatus();
}

}  // namespace

StatusOr<v1::RemoveResponse> Remove(Store& store,
                                    const v1::RemoveRequest& request) {
  v1::RemoveResponse removed;
  const Status status = store.Write([&](Connection& connection) -> Status {
    RETURN_IF_ERROR(RemoveTarget(connection, request, removed));
    if (request.dry_run()) return Cancelled("a dry run is rolled back");
    DeleteEmptySets(connection);
    DeleteUnusedPrograms(connection);
    DeleteUnusedPlans(connection);
    return OkStatus();
  });
  if (request.dry_run() && absl::IsCancelled(status)) return removed;
  RETURN_IF_ERROR(status);
  RETURN_IF_ERROR(FinishPools(store));
  return removed;
}

}  // namespace clharvest
