#include "db/datasets/stored_sets.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/strings.h"
#include "db/jobs/jobs.h"
#include "model/message_fields.h"

namespace clharvest {
namespace {

std::string CellsOf(const SetRow& row) {
  nlohmann::json cells = nlohmann::json::array();
  for (const auto& [name, value] : row.columns)
    std::visit([&](const auto& cell) { cells.push_back(cell); }, value);
  return cells.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

// A mapping set has a table of its own, which imported sets share.
void MoveToMapping(Connection& connection, int64_t id,
                   const std::vector<std::string>& columns) {
  std::string cells;
  for (size_t i = 0; i < columns.size(); ++i)
    cells += fmt::format(", cells ->> {}", i);
  connection.Execute(
      fmt::format(
          "INSERT INTO mapping (cpu_gpu_mapping_set_name, job_id, "
          "static_features_id, {}) "
          "SELECT s.name, s.job_id, static_features_id{} FROM dataset s "
          "JOIN dataset_row r ON r.dataset_id = s.id WHERE s.id = ? ORDER BY "
          "r.id",
          Join(columns, ", "), cells),
      {id});
  connection.Execute("DELETE FROM dataset_row WHERE dataset_id = ?", {id});
}

}  // namespace

SetWriter::~SetWriter() {
  if (id_ == 0) return;
  // If this fails, DeleteEmptySets() does it later.
  store_
      .Write([&](Connection& connection) {
        connection.Execute("DELETE FROM dataset WHERE id = ? AND name IS NULL",
                           {id_});
        return OkStatus();
      })
      .IgnoreError();
}

Status SetWriter::Add(std::span<const SetRow> rows) {
  if (rows.empty()) return OkStatus();
  columns_.clear();
  for (const auto& [name, value] : rows.front().columns)
    columns_.push_back(name);
  std::vector<std::string> cells(rows.size());
  std::ranges::transform(rows, cells.begin(), CellsOf);
  return store_.Write([&](Connection& connection) {
    if (id_ == 0) {
      DeleteEmptySets(connection);
      id_ = connection.Insert(
          "INSERT INTO dataset (owner, kind) VALUES (?, ?)",
          {owner_.token(),
           v1::CreateDatasetRequest::Kind_Name(request_.kind())});
    }
    // A kernel may have been removed since it was read.
    for (size_t i = 0; i < rows.size(); ++i) {
      connection.Execute(
          "INSERT INTO dataset_row (dataset_id, static_features_id, cells) "
          "SELECT ?, id, ? FROM kernel WHERE id = ?",
          {id_, cells[i], rows[i].kernel_id});
    }
    return OkStatus();
  });
}

StatusOr<std::string> SetWriter::Finish(const std::string& card) {
  std::string whole;
  RETURN_IF_ERROR(store_.Write([&](Connection& connection) {
    RETURN_IF_ERROR(CheckSetName(connection, request_));
    RemoveDataset(connection, request_.name());
    const int64_t job_id = StartJob(connection, "DATASET", ToJson(request_));
    SetFinalState(connection, job_id, OkStatus());
    {
      Rows job = connection.Select(
          "SELECT uid, json_set(?, '$.created_at', created_at, '$.columns', "
          "json(?)) "
          "FROM job WHERE id = ?",
          {card, nlohmann::json(columns_).dump(), job_id});
      job.Next();
      whole = job.Text(1);
      UpdateRow(connection, "dataset", id_,
                {{"digest", MadeSetDigest(job.Text(0))},
                 {"name", request_.name()},
                 {"owner", nullptr},
                 {"card", whole},
                 {"job_id", job_id}});
    }
    if (request_.kind() == v1::CreateDatasetRequest::MAPPING)
      MoveToMapping(connection, id_, columns_);
    return OkStatus();
  }));
  id_ = 0;
  return whole;
}

Status FindDataset(Connection& connection, const std::string& name) {
  std::vector<std::string> names;
  Rows rows = connection.Select(
      "SELECT DISTINCT cpu_gpu_mapping_set_name FROM mapping UNION SELECT name "
      "FROM dataset WHERE name NOT NULL");
  while (rows.Next()) names.push_back(rows.Text(0));
  if (std::ranges::count(names, name) > 0) return OkStatus();
  return NotFound("there is no set named '{}'{}{}", name,
                  names.empty() ? "" : "; the sets are ", Join(names, ", "));
}

Status CheckSetName(Connection& connection,
                    const v1::CreateDatasetRequest& request) {
  if (request.replace() || !FindDataset(connection, request.name()).ok())
    return OkStatus();
  return absl::AlreadyExistsError(fmt::format(
      "there is a set named '{}'; choose another name, or --replace it",
      request.name()));
}

void RemoveDataset(Connection& connection, const std::string& name) {
  // So that an imported set can be imported again.
  connection.Execute(
      "DELETE FROM record WHERE id IN (SELECT record_id FROM mapping WHERE "
      "cpu_gpu_mapping_set_name = ?1 UNION SELECT record_id FROM dataset WHERE "
      "name = ?1)",
      {name});
  connection.Execute("DELETE FROM mapping WHERE cpu_gpu_mapping_set_name = ?",
                     {name});
  connection.Execute("DELETE FROM dataset WHERE name = ?", {name});
}

void DeleteEmptySets(Connection& connection) {
  std::vector<int64_t> ids = connection.SelectIntegers(
      "SELECT id FROM dataset s WHERE name NOT NULL AND NOT EXISTS "
      "(SELECT 1 FROM dataset_row WHERE dataset_id = s.id UNION ALL "
      "SELECT 1 FROM mapping WHERE cpu_gpu_mapping_set_name = s.name)");
  for (Rows unnamed = connection.Select(
           "SELECT id, owner FROM dataset WHERE name IS NULL");
       unnamed.Next();) {
    if (!JobOwner::IsAlive(unnamed.Text(1))) ids.push_back(unnamed.Integer(0));
  }
  for (const int64_t id : ids)
    connection.Execute("DELETE FROM dataset WHERE id = ?", {id});
}

std::string MadeSetDigest(const std::string& job_uid) {
  return Digest().AddField("made set", job_uid).Finish();
}

}  // namespace clharvest
