#include "db/datasets/dataset_export.h"

#include <map>

#include "db/datasets/datasets.h"
#include "model/folds.h"

namespace clharvest {
namespace {

// The published tables give no global size, so it stands for a driven row's
// input set.
constexpr std::string_view kDevmapSelection = R"sql(
  SELECT m.benchmark, CAST(coalesce(m.dataset, m.gsize) AS TEXT) AS dataset,
    m.grewe_compute_operation_count AS comp,
    m.grewe_rational_operation_count AS rational,
    m.grewe_global_memory_access_count AS mem,
    m.grewe_local_memory_access_count AS localmem,
    m.grewe_coalesced_memory_access_count AS coalesced,
    m.grewe_atomic_operation_count AS atomic,
    m.transferred_bytes AS transfer, m.wgsize,
    m.grewe1 AS "F1:transfer/(comp+mem)", m.grewe2 AS "F2:coalesced/mem",
    m.grewe3 AS "F3:(localmem/mem)*avgws", m.grewe4 AS "F4:comp/mem",
    m.oracle, m.oracle_runtime_ns / 1e6 AS runtime, m.max_speedup AS speedup,
    1 / m.max_speedup AS penalty, m.cpu_runtime_ns / 1e6 AS runtime_cpu,
    m.gpu_runtime_ns / 1e6 AS runtime_gpu)sql";

// By kernel id.
StatusOr<std::map<int64_t, int>> FoldsOf(
    Connection& connection, const v1::ExportDatasetRequest& request) {
  Rows rows = connection.Select(
      "SELECT k.id, count(*), k.origin, k.structure_hash, "
      "json_array(ifnull(p.digest, min(m.benchmark)), k.kernel_name) "
      "FROM mapping m JOIN kernel k ON k.id = m.static_features_id LEFT JOIN "
      "program p ON p.id = k.program_id "
      "WHERE m.cpu_gpu_mapping_set_name = ? GROUP BY k.id",
      {request.name()});
  std::vector<int64_t> ids;
  std::vector<FoldMember> members;
  while (rows.Next()) {
    ids.push_back(rows.Integer(0));
    FoldMember& member = members.emplace_back(
        FoldMember{rows.Integer(1), {"kernel " + rows.Text(4)}});
    if (!rows.IsNull(3)) member.ties.push_back("hash " + rows.Text(3));
    if (request.group_by() == v1::ExportDatasetRequest::ORIGIN)
      member.ties.push_back("origin " + rows.Text(2));
  }
  ASSIGN_OR_RETURN(const std::vector<int> assigned,
                   AssignFolds(members, request.folds(), request.seed()));
  std::map<int64_t, int> folds;
  for (size_t i = 0; i < ids.size(); ++i) folds[ids[i]] = assigned[i];
  return folds;
}

}  // namespace

Status ExportDataset(Connection& connection,
                     const v1::ExportDatasetRequest& request,
                     const RowSink& sink) {
  // The folds are of the same snapshot as the rows.
  return connection.InTransaction("BEGIN", [&]() -> Status {
    RETURN_IF_ERROR(FindDataset(connection, request.name()));
    std::map<int64_t, int> folds;
    if (request.folds() != 0) {
      ASSIGN_OR_RETURN(folds, FoldsOf(connection, request));
    }
    const auto send = [&](v1::RowBatch batch) {
      for (v1::Row& row : *batch.mutable_rows()) {
        v1::Value& last = *row.mutable_values()->rbegin();
        if (!folds.empty()) last.set_integer(folds.at(last.integer()));
      }
      return sink.send(batch);
    };
    return StreamRows(
        connection,
        fmt::format("{}{}{} FROM cpu_gpu_mapping_set m JOIN static_features s "
                    "ON s.id = m.static_features_id WHERE "
                    "m.cpu_gpu_mapping_set_name = ? ORDER BY m.id",
                    kDevmapSelection, request.with_source() ? ", s.src" : "",
                    folds.empty() ? "" : ", s.id AS fold"),
        {request.name()}, {send, sink.cancelled});
  });
}

}  // namespace clharvest
