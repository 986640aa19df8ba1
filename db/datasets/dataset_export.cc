#include "db/datasets/dataset_export.h"

#include <map>

#include "base/digest.h"
#include "base/strings.h"
#include "db/datasets/stored_sets.h"
#include "model/folds.h"
#include "model/tuning/variants.h"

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

// The parts of the statements that read one kind of set. Its rows are m.
struct SetLayout {
  std::string selection;
  std::string table;
  // It takes the set's name.
  std::string condition;
  // What two rows of `kernel` k have in common if they are the same kernel.
  std::string identity;
  // Whether that is a whole source, which is too long to hold.
  bool is_source = false;
};

SetLayout LayoutOf(Connection& connection, const std::string& name) {
  std::vector<std::string> cells;
  Rows columns = connection.Select(
      "SELECT c.key, c.value FROM dataset s, json_each(s.card, '$.columns') c "
      "WHERE s.name = ? AND s.kind != 'MAPPING'",
      {name});
  while (columns.Next()) {
    cells.push_back(fmt::format("m.cells ->> {} AS \"{}\"", columns.Integer(0),
                                ReplaceAll(columns.Text(1), "\"", "\"\"")));
  }
  if (cells.empty()) {
    return {std::string(kDevmapSelection), "cpu_gpu_mapping_set",
            "m.cpu_gpu_mapping_set_name = ?",
            "json_array(ifnull(p.digest, min(m.benchmark)), k.kernel_name)"};
  }
  // A source under other build options, or as a tuning has marked it, is nearly
  // a copy.
  return {"SELECT " + Join(cells, ", "), "dataset_row",
          "m.dataset_id = (SELECT id FROM dataset WHERE name = ?)",
          fmt::format(
              "json_array(ifnull((SELECT replace(text, '{}', '') FROM "
              "source_text WHERE id = p.text_id), k.origin), k.kernel_name)",
              kUntunedSuffix),
          true};
}

// By kernel id.
StatusOr<std::map<int64_t, int>> FoldsOf(
    Connection& connection, const SetLayout& layout,
    const v1::ExportDatasetRequest& request) {
  Rows rows = connection.Select(
      fmt::format(
          "SELECT k.id, count(*), k.origin, k.structure_hash, {} FROM {} m "
          "JOIN kernel k ON k.id = m.static_features_id LEFT JOIN "
          "program p ON p.id = k.program_id WHERE {} GROUP BY k.id",
          layout.identity, layout.table, layout.condition),
      {request.name()});
  std::vector<int64_t> ids;
  std::vector<FoldMember> members;
  while (rows.Next()) {
    ids.push_back(rows.Integer(0));
    FoldMember& member = members.emplace_back(
        FoldMember{rows.Integer(1),
                   {"kernel " +
                    (layout.is_source ? Sha256(rows.Text(4)) : rows.Text(4))}});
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
    const SetLayout layout = LayoutOf(connection, request.name());
    std::map<int64_t, int> folds;
    if (request.folds() != 0) {
      ASSIGN_OR_RETURN(folds, FoldsOf(connection, layout, request));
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
        fmt::format("{}{}{} FROM {} m JOIN static_features s "
                    "ON s.id = m.static_features_id WHERE {} ORDER BY m.id",
                    layout.selection, request.with_source() ? ", s.src" : "",
                    folds.empty() ? "" : ", s.id AS fold", layout.table,
                    layout.condition),
        {request.name()}, {send, sink.cancelled});
  });
}

}  // namespace clharvest
