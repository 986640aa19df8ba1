#include "db/imports/imports.h"

#include <algorithm>
#include <set>

#include "base/version.h"
#include "db/imports/imported_kernels.h"
#include "db/imports/merged_results.h"
#include "db/jobs/jobs.h"
#include "db/kernels/kernel_notes.h"
#include "db/results/device_aliases.h"
#include "db/results/packed_times.h"
#include "db/results/result_key.h"
#include "db/results/results.h"
#include "db/results/verdicts.h"
#include "model/message_fields.h"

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

// `kernels` has the ids of the record's kernels.
void StoreSet(Connection& connection, const Record& record, int64_t record_id,
              const std::string& name, const std::vector<int64_t>& kernels) {
  const int64_t set_id = record.set_kind.empty()
                             ? 0
                             : InsertRow(connection, "dataset",
                                         {{"name", name},
                                          {"digest", record.digest},
                                          {"kind", record.set_kind},
                                          {"card", record.set_card},
                                          {"record_id", record_id}});
  const bool is_mapping =
      record.set_kind.empty() || record.set_kind == "MAPPING";
  for (const MappingRecord& row : record.mappings) {
    NamedValues columns = row.columns;
    columns.emplace_back("static_features_id", kernels.at(row.kernel));
    if (is_mapping) {
      columns.emplace_back("cpu_gpu_mapping_set_name", name);
      columns.emplace_back("record_id", record_id);
    } else {
      columns.emplace_back("dataset_id", set_id);
    }
    InsertRow(connection, is_mapping ? "mapping" : "dataset_row", columns);
  }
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

void Claim(Connection& connection, int64_t record_id, int64_t import_id) {
  // The record may have been replaced or removed since it was looked up.
  connection.Execute(
      "INSERT OR IGNORE INTO claim SELECT id, ?2 FROM record WHERE id = ?1",
      {record_id, import_id});
}

// Makes the record's row, in place of a thinned or shorter one if there is one.
int64_t RecordBatch::InsertRecord(const Record& record,
                                  const std::vector<int64_t>& replaced,
                                  int64_t import_id) {
  std::vector<int64_t> imports = {import_id};
  for (const int64_t id : replaced) {
    for (const int64_t claimant : connection_.SelectIntegers(
             "SELECT import_id FROM claim WHERE record_id = ?", {id})) {
      imports.push_back(claimant);
    }
  }
  DeleteRecords(connection_, replaced, pools_);
  if (!replaced.empty()) pool_ids_.clear();
  const Likeness& likeness = record.likeness;
  std::string first_times;
  for (const int64_t time : likeness.first_times)
    AppendKernelTime(first_times, time);
  const int64_t id = connection_.Insert(
      "INSERT INTO record (digest, content, twin, place, first_times, "
      "fullness, "
      "sources, path, complete, thinned) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      {record.digest, NullIfEmpty(likeness.content), likeness.twin,
       NullIfEmpty(likeness.place), NullIfEmpty(first_times), likeness.fullness,
       NullIfEmpty(likeness.sources), record.path, int64_t{record.complete},
       int64_t{record.thinned}});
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

int64_t RecordBatch::Revisit(const Record& record, const Standing& standing) {
  if (!standing.record_id) return 0;
  if (standing.names_its_run) {
    UpdateRow(connection_, "record", *standing.record_id,
              {{"digest", record.digest},
               {"twin", int64_t{0}},
               {"place", NullIfEmpty(record.likeness.place)}});
  }
  const int64_t attached =
      std::ranges::count_if(record.kernels, [&](const KernelRecord& kernel) {
        return FillSlot(connection_, kernel);
      });
  if (attached > 0) {
    UpdateRow(connection_, "record", *standing.record_id,
              {{"sources", record.likeness.sources}});
  }
  return attached;
}

void RecordBatch::Store(Record& record, const Standing& standing,
                        int64_t import_id) {
  std::vector<int64_t> earlier_kernels;
  for (const int64_t replaced : standing.replaces) {
    for (const int64_t kernel : connection_.SelectIntegers(
             "SELECT DISTINCT static_features_id FROM result WHERE id IN "
             "(SELECT result_id FROM sample_set WHERE record_id = ?)",
             {replaced})) {
      earlier_kernels.push_back(kernel);
    }
  }
  const int64_t id = InsertRecord(record, standing.replaces, import_id);
  std::vector<int64_t> kernels;
  kernels.reserve(record.kernels.size());
  for (const KernelRecord& kernel : record.kernels) {
    kernels.push_back(StoreKernel(kernel, import_id));
    ClaimCapturedLaunches(connection_, kernels.back(), kernel.kernel, id);
  }
  if (record.measurements.empty() && record.mappings.empty() &&
      kernels.size() == 1) {
    UpdateRow(connection_, "record", id, {{"kernel_id", kernels.front()}});
    for (Problem& problem :
         LabelConflicts(connection_, kernels.front(), record.kernels.front()))
      record.problems.push_back(std::move(problem));
  }
  for (const Measurement& measurement : record.measurements) {
    v1::Result result = measurement.result;
    result.set_static_features_id(kernels.at(measurement.kernel));
    result.set_import_id(import_id);
    StoreMeasurement(record, id, measurement, std::move(result));
  }
  StoreSet(connection_, record, id, standing.set_name, kernels);
  for (const Problem& problem : record.problems) {
    connection_.Execute(
        "INSERT INTO problem (record_id, line, kind, message, text) "
        "VALUES (?, nullif(?, 0), ?, ?, ?)",
        {id, problem.line, problem.kind, problem.message,
         NullIfEmpty(problem.text)});
  }
  // A slot belongs to one record, so the replaced one's now serve nothing.
  for (const int64_t kernel : earlier_kernels) {
    connection_.Execute(
        "DELETE FROM kernel WHERE id = ?1 AND slot NOT NULL AND job_id IS NULL "
        "AND NOT EXISTS (SELECT 1 FROM result WHERE static_features_id = ?1)",
        {kernel});
    kernel_ids_.clear();
  }
  if (std::optional<v1::CandidateVerdict> verdict = record.verdict) {
    verdict->set_static_features_id(kernels.at(0));
    verdict->set_reference_id(kernels.at(1));
    if (record.verdict_job)
      verdict->set_job_id(
          StoreImportedJob(connection_, *record.verdict_job, import_id));
    StoreVerdict(connection_, *verdict, record.digest, id);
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
  // An offer passes to another import that holds the record that it came with.
  connection.Execute(
      "UPDATE offer SET import_id = ifnull((SELECT min(other.import_id) "
      "FROM claim own JOIN claim other USING (record_id) "
      "WHERE own.import_id = ?1 AND other.import_id != ?1 AND record_id IN ("
      "SELECT id FROM record WHERE kernel_id = offer.kernel_id "
      "UNION SELECT record_id FROM mapping WHERE static_features_id = "
      "offer.kernel_id "
      "UNION SELECT record_id FROM result WHERE static_features_id = "
      "offer.kernel_id "
      "UNION SELECT s.record_id FROM result r JOIN sample_set s ON s.result_id "
      "= r.id "
      "WHERE r.static_features_id = offer.kernel_id)), ?1) WHERE import_id = "
      "?1",
      {id});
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
      "EXISTS (SELECT 1 FROM verdict WHERE static_features_id = kernel.id OR "
      "reference_id = kernel.id) "
      "AND NOT EXISTS (SELECT 1 FROM dataset_row WHERE static_features_id = "
      "kernel.id) "
      "AND NOT EXISTS (SELECT 1 FROM job WHERE id = kernel.job_id AND "
      "import_id IS NULL)",
      {id});
  WithdrawOffers(connection, id);
  connection.Execute(
      "DELETE FROM job WHERE import_id NOT NULL AND uid NOT IN "
      "(SELECT digest FROM record) AND id NOT IN (SELECT job_id FROM kernel "
      "WHERE job_id NOT NULL UNION SELECT job_id FROM result WHERE job_id NOT "
      "NULL UNION SELECT job_id FROM verdict WHERE job_id NOT NULL)");
  connection.Execute("DELETE FROM device_alias WHERE import_id = ?", {id});
  return changed;
}

}  // namespace clharvest
