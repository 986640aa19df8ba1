#include "db/imports.h"

#include <algorithm>
#include <set>

#include "base/message_fields.h"
#include "base/version.h"
#include "db/device_aliases.h"
#include "db/imported_kernels.h"
#include "db/jobs.h"
#include "db/merged_results.h"
#include "db/result_key.h"
#include "db/results.h"

namespace clharvest {
namespace {

// Returns how many pooled results stay, with other figures.
int64_t DeleteRecords(Connection& connection, const std::vector<int64_t>& ids,
                      PoolWriter& pools) {
  std::set<int64_t> results;
  for (const int64_t id : ids) {
    for (const int64_t result : connection.SelectIntegers(
             "SELECT result_id FROM sample_set WHERE record_id = ?", {id})) {
      results.insert(result);
    }
    connection.Execute("DELETE FROM record WHERE id = ?", {id});
  }
  return std::ranges::count_if(results,
                               [&](int64_t id) { return pools.Rebuild(id); });
}

// Whether a record of a merge describes something that was made here.
bool IsOwn(Connection& connection, const Record& record) {
  if (record.job) {
    return connection
        .SelectInteger("SELECT 1 FROM job WHERE uid = ? AND import_id IS NULL",
                       {record.job->at(0).second})
        .has_value();
  }
  if (record.device_alias) {
    return AliasedName(connection, record.device_alias->first) ==
           record.device_alias->second;
  }
  if (record.measurements.empty() && record.mappings.empty() &&
      record.kernels.size() == 1) {
    const KernelRecord& kernel = record.kernels[0];
    return !kernel.counts_imported &&
           connection.SelectInteger(
               "SELECT 1 FROM kernel WHERE id = ? AND import_id IS NULL",
               {OrNull(FindKernelOfProgram(connection, kernel))});
  }
  return !record.measurements.empty() &&
         record.measurements[0].kind == Measurement::kDriven &&
         connection.SelectInteger("SELECT 1 FROM result WHERE uid = ?",
                                  {record.digest});
}

std::string Conflict(Connection& connection, const Record& record) {
  if (record.device_alias) {
    return MessageOf(CheckNewAlias(connection, record.device_alias->first,
                                   record.device_alias->second));
  }
  if (!record.mapping_set.empty() &&
      connection.SelectInteger(
          "SELECT 1 FROM mapping WHERE cpu_gpu_mapping_set_name = ?",
          {record.mapping_set})) {
    return fmt::format(
        "another mapping set is named '{}'; choose a name with --name, or "
        "remove the import that made that one",
        record.mapping_set);
  }
  return "";
}

}  // namespace

int64_t StartImport(Connection& connection, const std::string& path,
                    v1::ImportOptions options) {
  options.clear_srcs();
  return connection.Insert(
      "INSERT INTO import (path, options, clharvest_version) VALUES (?, ?, ?)",
      {path, ToJson(options), Version()});
}

void FinishImport(Connection& connection, int64_t id, const Status& status) {
  connection.Execute(
      "UPDATE import SET state = ? WHERE id = ? AND state = 'STARTED'",
      {FinalState(status), id});
}

Standing FindStanding(Connection& connection, const Record& record) {
  {
    Rows same = connection.Select(
        "SELECT id, thinned FROM record WHERE digest = ?", {record.digest});
    if (same.Next()) {
      const bool restores = same.Integer(1) != 0 && !record.thinned;
      return restores ? Standing{} : Standing{true, same.Integer(0)};
    }
  }
  if (const auto longer = connection.SelectInteger(
          "SELECT id FROM record WHERE head = ? AND events > ? AND NOT thinned",
          {record.head, record.events})) {
    return {true, longer};
  }
  if (IsOwn(connection, record)) return {true};
  return {.conflict = Conflict(connection, record)};
}

void Claim(Connection& connection, int64_t record_id, int64_t import_id) {
  // The record may have been replaced or removed since it was looked up.
  connection.Execute(
      "INSERT OR IGNORE INTO claim SELECT id, ?2 FROM record WHERE id = ?1",
      {record_id, import_id});
}

// Makes the record's row, in place of a thinned or shorter one if there is one.
int64_t RecordBatch::InsertRecord(const Record& record, int64_t import_id) {
  const std::vector<int64_t> replaced = connection_.SelectIntegers(
      "SELECT id FROM record WHERE digest = ? "
      "UNION SELECT id FROM record WHERE head = ? AND events < ?",
      {record.digest, record.head, record.events});
  std::vector<int64_t> imports = {import_id};
  for (const int64_t id : replaced) {
    for (const int64_t claimant : connection_.SelectIntegers(
             "SELECT import_id FROM claim WHERE record_id = ?", {id})) {
      imports.push_back(claimant);
    }
  }
  DeleteRecords(connection_, replaced, pools_);
  if (!replaced.empty()) pool_ids_.clear();
  const int64_t id = connection_.Insert(
      "INSERT INTO record (digest, head, events, path, complete, thinned) "
      "VALUES (?, ?, ?, ?, ?, ?)",
      {record.digest, NullIfEmpty(record.head), record.events, record.path,
       int64_t{record.complete}, int64_t{record.thinned}});
  for (const int64_t claimant : imports) Claim(connection_, id, claimant);
  return id;
}

void RecordBatch::StoreMeasurement(const Record& record, int64_t record_id,
                                   const Measurement& measurement,
                                   v1::Result result) {
  if (measurement.kind == Measurement::kDriven) {
    if (measurement.job) {
      result.set_job_id(
          StoreImportedJob(connection_, *measurement.job, result.import_id()));
    }
    StoreMergedResult(connection_, std::move(result), measurement.samples,
                      record.digest, record_id);
    return;
  }
  result.set_attempt(1);
  if (measurement.kind == Measurement::kWhole) {
    const std::string series = ImportedSeriesOf(result, record.digest);
    InsertResult(connection_, result, {series, series, "", record_id}, {});
    return;
  }
  const auto [pool, is_new] = pool_ids_.try_emplace(result.SerializeAsString());
  if (is_new) {
    const std::string series = ImportedSeriesOf(result, "");
    const std::optional<int64_t> found =
        FindResult(connection_, result.static_features_id(), series, 1);
    pool->second =
        found ? *found
              : InsertResult(connection_, result, {series, series}, {});
  }
  pools_.Add(pool->second, record_id, record, measurement.launches);
}

int64_t RecordBatch::StoreKernel(const KernelRecord& kernel,
                                 int64_t import_id) {
  const bool is_logged = kernel.match != KernelRecord::kByProgram &&
                         !kernel.counts_imported && kernel.kernel.id() == 0;
  if (!is_logged) return StoreImportedKernel(connection_, kernel, import_id);
  const auto [entry, is_new] = kernel_ids_.try_emplace(fmt::format(
      "{}\n{}\n{}", kernel.kernel.origin(), kernel.kernel.kernel_name(),
      kernel.source == nullptr ? "" : kernel.source->digest));
  if (is_new)
    entry->second = StoreImportedKernel(connection_, kernel, import_id);
  return entry->second;
}

void RecordBatch::Store(const Record& record, int64_t import_id) {
  const int64_t id = InsertRecord(record, import_id);
  std::vector<int64_t> kernels;
  kernels.reserve(record.kernels.size());
  for (const KernelRecord& kernel : record.kernels) {
    kernels.push_back(StoreKernel(kernel, import_id));
  }
  if (record.measurements.empty() && record.mappings.empty() &&
      kernels.size() == 1) {
    UpdateRow(connection_, "record", id, {{"kernel_id", kernels.front()}});
  }
  for (const Measurement& measurement : record.measurements) {
    v1::Result result = measurement.result;
    result.set_static_features_id(kernels.at(measurement.kernel));
    result.set_import_id(import_id);
    StoreMeasurement(record, id, measurement, std::move(result));
  }
  for (const MappingRecord& mapping : record.mappings) {
    NamedValues columns = mapping.columns;
    columns.emplace_back("cpu_gpu_mapping_set_name", record.mapping_set);
    columns.emplace_back("static_features_id", kernels.at(mapping.kernel));
    columns.emplace_back("record_id", id);
    InsertRow(connection_, "mapping", columns);
  }
  for (const Problem& problem : record.problems) {
    connection_.Execute(
        "INSERT INTO problem (record_id, line, kind, message, text) "
        "VALUES (?, nullif(?, 0), ?, ?, ?)",
        {id, problem.line, problem.kind, problem.message,
         NullIfEmpty(problem.text)});
  }
  if (record.job) StoreImportedJob(connection_, *record.job, import_id);
  if (record.device_alias) {
    StoreAlias(connection_, record.device_alias->first,
               record.device_alias->second, import_id);
  }
}

StatusOr<int64_t> RemoveImport(Connection& connection, int64_t id) {
  if (connection.Execute("UPDATE import SET state = 'REMOVED' WHERE id = ? AND "
                         "state != 'REMOVED'",
                         {id}) == 0) {
    return NotFound("there is no import with id {}, or it was removed", id);
  }
  connection.Execute("DELETE FROM claim WHERE import_id = ?", {id});
  PoolWriter pools(connection);
  const int64_t changed = DeleteRecords(
      connection,
      connection.SelectIntegers("SELECT id FROM record WHERE id NOT IN (SELECT "
                                "record_id FROM claim)"),
      pools);
  pools.Flush();

  // What stays now names the first import that still holds it.
  connection.Execute(
      "UPDATE result SET import_id = (SELECT min(import_id) FROM claim "
      "WHERE record_id IN (SELECT result.record_id UNION SELECT record_id "
      "FROM sample_set WHERE result_id = result.id)) WHERE import_id = ?",
      {id});
  connection.Execute(
      "UPDATE kernel SET import_id = ifnull((SELECT min(import_id) FROM ("
      "SELECT import_id FROM result WHERE static_features_id = kernel.id "
      "UNION SELECT import_id FROM claim WHERE record_id IN ("
      "SELECT id FROM record WHERE kernel_id = kernel.id UNION "
      "SELECT record_id FROM mapping WHERE static_features_id = kernel.id))), "
      "?1) WHERE import_id = ?1",
      {id});
  // A kernel that was added or driven here since is no longer the import's
  // alone.
  connection.Execute(
      "DELETE FROM kernel WHERE import_id = ? AND NOT EXISTS "
      "(SELECT 1 FROM result WHERE static_features_id = kernel.id) AND NOT "
      "EXISTS "
      "(SELECT 1 FROM job WHERE id = kernel.job_id AND import_id IS NULL)",
      {id});
  connection.Execute(
      "DELETE FROM job WHERE import_id NOT NULL AND uid NOT IN "
      "(SELECT digest FROM record) AND id NOT IN (SELECT job_id FROM kernel "
      "WHERE job_id NOT NULL UNION SELECT job_id FROM result WHERE job_id NOT "
      "NULL)");
  connection.Execute("DELETE FROM device_alias WHERE import_id = ?", {id});
  return changed;
}

}  // namespace clharvest
