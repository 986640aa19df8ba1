#include "db/imports/export.h"

#include <map>

#include "base/digest.h"
#include "db/datasets/stored_sets.h"
#include "db/kernels/kernels.h"
#include "db/kernels/programs.h"
#include "db/results/data_files.h"
#include "db/results/launch_plans.h"
#include "db/results/packed_times.h"
#include "db/results/results.h"
#include "db/results/verdicts.h"
#include "model/launch/check_data.h"
#include "model/launch/launch_data.h"
#include "model/message_fields.h"
#include "model/program/program.h"

namespace clharvest {
namespace {

// The current row's columns from `first` on.
NamedValues ColumnsFrom(const Rows& row, int first) {
  NamedValues columns;
  for (int i = first; i < row.size(); ++i) {
    columns.emplace_back(row.Name(i), ToSql(row.Value(i)));
  }
  return columns;
}

std::string NotesText(const v1::Kernel& kernel) {
  std::string text = kernel.inferred_options();
  if (kernel.has_labels()) text += ToJson(kernel.labels());
  for (const v1::LaunchSpec& launch : kernel.own_launches())
    text += ToJson(launch);
  return text;
}

class Exporter {
 public:
  Exporter(Connection& connection, const std::string& path,
           const RecordSink& sink)
      : connection_(connection), path_(path), sink_(sink) {}

  Status Run() {
    RETURN_IF_ERROR(Each("SELECT id FROM job ORDER BY id", &Exporter::Job));
    RETURN_IF_ERROR(
        Each("SELECT id FROM kernel ORDER BY id", &Exporter::Kernel));
    RETURN_IF_ERROR(Each("SELECT id FROM result WHERE uid NOT NULL ORDER BY id",
                         &Exporter::DrivenResult));
    RETURN_IF_ERROR(
        Each("SELECT id FROM record r WHERE EXISTS (SELECT 1 FROM sample_set "
             "WHERE record_id = r.id UNION ALL SELECT 1 FROM result WHERE "
             "record_id = r.id AND uid IS NULL UNION ALL SELECT 1 FROM mapping "
             "WHERE record_id = r.id UNION ALL SELECT 1 FROM problem WHERE "
             "record_id = r.id UNION ALL SELECT 1 FROM dataset WHERE record_id "
             "= r.id) ORDER BY id",
             &Exporter::ImportedRecord));
    RETURN_IF_ERROR(
        Each("SELECT DISTINCT job_id FROM mapping WHERE job_id NOT NULL UNION "
             "SELECT job_id FROM dataset WHERE job_id NOT NULL",
             &Exporter::MadeSet));
    RETURN_IF_ERROR(
        Each("SELECT id FROM verdict ORDER BY id", &Exporter::Verdict));
    Rows aliases = connection_.Select("SELECT alias, name FROM device_alias");
    while (aliases.Next()) {
      RETURN_IF_ERROR(
          sink_({.digest = Digest()
                               .AddField("alias", aliases.Text(0))
                               .AddField("name", aliases.Text(1))
                               .Finish(),
                 .path = path_,
                 .device_alias = {{aliases.Text(0), aliases.Text(1)}}}));
    }
    return OkStatus();
  }

 private:
  Status Each(std::string_view ids, Record (Exporter::*read)(int64_t)) {
    Rows rows = connection_.Select(ids);
    while (rows.Next()) {
      kernel_places_.clear();
      RETURN_IF_ERROR(sink_((this->*read)(rows.Integer(0))));
    }
    return OkStatus();
  }

  std::optional<JobRecord> LoadJob(std::optional<int64_t> id) {
    Rows row = connection_.Select(
        "SELECT uid, kind, state, request, clharvest_version, created_at, "
        "finished_at FROM job WHERE id = ?",
        {OrNull(id)});
    return row.Next() ? std::optional(ColumnsFrom(row, 0)) : std::nullopt;
  }

  std::shared_ptr<Source> LoadSource(int64_t id) {
    if (id == last_source_id_) return last_source_;
    v1::AddedProgram parse;
    LoadDiagnostics(connection_, id, parse);
    worker::Analysis analysis;
    analysis.set_status(parse.parse_status());
    analysis.set_diagnostics(parse.diagnostics());
    last_source_id_ = id;
    return last_source_ = std::make_shared<Source>(
               Source{LoadProgram(connection_, id), "", std::move(analysis)});
  }

  // Rows that are apart here must stay apart, whatever they would otherwise
  // match.
  KernelRecord::Match MatchFor(int64_t id, const KernelRecord& kernel) {
    const bool sourceless = kernel.source == nullptr || kernel.source_is_draft;
    const std::string_view rival =
        kernel.named_by_origin ? "?3 IS ?3"
        : sourceless           ? "kernel_name IS ?3"
                               : "kernel_name IS ?3 AND program_id IS NULL";
    if (connection_.SelectInteger(
            fmt::format("SELECT 1 FROM kernel INDEXED BY kernel_by_origin "
                        "WHERE id != ?1 AND origin = ?2 AND {}",
                        rival),
            {id, kernel.kernel.origin(),
             NullIfEmpty(kernel.kernel.kernel_name())})) {
      return KernelRecord::kExactly;
    }
    if (kernel.named_by_origin) return KernelRecord::kByOrigin;
    return sourceless && kernel.slot.empty() ? KernelRecord::kByName
                                             : KernelRecord::kByProgram;
  }

  // Returns the kernel's place in `record`.
  size_t AddKernel(int64_t id, Record& record) {
    const auto [place, is_new] =
        kernel_places_.try_emplace(id, record.kernels.size());
    if (!is_new) return place->second;
    KernelRecord& kernel = record.kernels.emplace_back();
    kernel.kernel = LoadKernel(connection_, id).value();
    for (v1::LaunchSpec& launch : *kernel.kernel.mutable_own_launches())
      LoadData(connection_, DataOf(launch));
    Rows row = connection_.Select(
        "SELECT ifnull(program_id, draft_program_id), program_id IS NULL, "
        "counts_source IS 'IMPORTED', build_options, slot, job_id, "
        "named_by_origin "
        "FROM kernel WHERE id = ?",
        {id});
    row.Next();
    if (!row.IsNull(0)) kernel.source = LoadSource(row.Integer(0));
    kernel.source_is_draft = row.Integer(1) != 0;
    kernel.counts_imported = row.Integer(2) != 0;
    kernel.build_options = row.Text(3);
    kernel.slot = row.Text(4);
    kernel.job = LoadJob(row.OptionalInteger(5));
    kernel.named_by_origin = row.Integer(6) != 0;
    kernel.match = MatchFor(id, kernel);
    return place->second;
  }

  Measurement& AddMeasurement(int64_t result_id, Measurement::Kind kind,
                              Record& record) {
    Measurement& measurement = record.measurements.emplace_back();
    v1::Result& result = measurement.result;
    result = LoadResult(connection_, result_id).value();
    result.set_opencl_env(result.recorded_opencl_env());
    if (result.has_plan()) LoadPlanData(connection_, *result.mutable_plan());
    measurement.kind = kind;
    measurement.kernel = AddKernel(result.static_features_id(), record);
    if (result.has_job_id()) measurement.job = LoadJob(result.job_id());
    result.clear_job_id();
    return measurement;
  }

  Record Job(int64_t id) {
    const JobRecord job = LoadJob(id).value();
    return {.digest = std::get<std::string>(job.at(0).second),
            .path = path_,
            .job = job};
  }

  Record Kernel(int64_t id) {
    Record record{.path = path_};
    const KernelRecord& kernel = record.kernels.at(AddKernel(id, record));
    record.digest =
        Digest()
            .AddField("origin", kernel.kernel.origin())
            .AddField("name", kernel.kernel.kernel_name())
            .AddField("slot", kernel.slot)
            .AddField("notes", NotesText(kernel.kernel))
            .AddField("counts", kernel.kernel.grewe().SerializeAsString())
            .AddField("program", kernel.source == nullptr
                                     ? ""
                                     : ProgramDigest(kernel.source->program))
            .Finish();
    return record;
  }

  Record DrivenResult(int64_t id) {
    Rows row = connection_.Select(
        "SELECT uid, times_ns FROM result LEFT JOIN sample_set "
        "ON result_id = result.id WHERE result.id = ?",
        {id});
    row.Next();
    Record record{.digest = row.Text(0), .path = path_};
    Measurement& measurement = AddMeasurement(id, Measurement::kDriven, record);
    ForEachRun(row.Text(1), std::nullopt,
               [&](int64_t kernel, std::optional<int64_t> transfer) {
                 v1::Sample& sample = measurement.samples.emplace_back();
                 sample.set_kernel_time_ns(kernel);
                 sample.set_transfer_time_ns(transfer.value_or(0));
               });
    return record;
  }

  Record ImportedRecord(int64_t id) {
    Rows row = connection_.Select(
        "SELECT digest, content, twin, place, first_times, fullness, sources, "
        "path, "
        "complete, thinned FROM record WHERE id = ?",
        {id});
    row.Next();
    Record record{row.Text(0),
                  {row.Text(1), row.Integer(2), row.Text(3),
                   UnpackKernelTimes(row.Text(4)), row.Integer(5), row.Text(6)},
                  row.Text(7),
                  row.Integer(8) != 0,
                  row.Integer(9) != 0};
    for (const int64_t result_id : connection_.SelectIntegers(
             "SELECT id FROM result WHERE record_id = ?", {id})) {
      AddMeasurement(result_id, Measurement::kWhole, record);
    }
    AddLaunches(id, record);
    AddSet("record_id = ?", id, record);
    Rows problems = connection_.Select(
        "SELECT line, kind, message, text FROM problem WHERE record_id = ? "
        "ORDER BY id",
        {id});
    while (problems.Next()) {
      record.problems.push_back({problems.Integer(0), problems.Text(1),
                                 problems.Text(2), problems.Text(3)});
    }
    return record;
  }

  // `where` selects the set in the tables `dataset` and `mapping`.
  void AddSet(std::string_view where, const SqlValue& value, Record& record) {
    Rows set = connection_.Select(
        fmt::format("SELECT id, name, kind, card FROM dataset WHERE {}", where),
        {value});
    if (set.Next()) {
      record.mapping_set = set.Text(1);
      record.set_may_be_renamed = true;
      record.set_kind = set.Text(2);
      record.set_card = set.Text(3);
      Rows rows = connection_.Select(
          "SELECT static_features_id, cells FROM dataset_row WHERE dataset_id "
          "= ? ORDER BY id",
          {set.Integer(0)});
      while (rows.Next())
        record.mappings.push_back(
            {AddKernel(rows.Integer(0), record), ColumnsFrom(rows, 1)});
    }
    Rows mappings = connection_.Select(
        fmt::format(
            "SELECT cpu_gpu_mapping_set_name, static_features_id, driver, "
            "gsize, "
            "wgsize, transferred_bytes, cpu_opencl_env, gpu_opencl_env, "
            "cpu_runtime_ns, gpu_runtime_ns, benchmark, dataset, cpu_hostname, "
            "gpu_hostname, compute_operation_count, rational_operation_count, "
            "global_memory_access_count, local_memory_access_count, "
            "coalesced_memory_access_count, atomic_operation_count "
            "FROM mapping WHERE {} ORDER BY id",
            where),
        {value});
    while (mappings.Next()) {
      record.mapping_set = mappings.Text(0);
      record.set_may_be_renamed = true;
      record.mappings.push_back(
          {AddKernel(mappings.Integer(1), record), ColumnsFrom(mappings, 2)});
    }
  }

  Record MadeSet(int64_t job_id) {
    Record record{.path = path_};
    AddSet("job_id = ?", job_id, record);
    record.digest = MadeSetDigest(Job(job_id).digest);
    return record;
  }

  Record Verdict(int64_t id) {
    Rows row = connection_.Select("SELECT uid FROM verdict WHERE id = ?", {id});
    row.Next();
    Record record{.digest = row.Text(0), .path = path_};
    v1::CandidateVerdict& verdict =
        record.verdict.emplace(LoadVerdict(connection_, id));
    LoadData(connection_, DataOf(verdict));
    AddKernel(verdict.static_features_id(), record);
    kernel_places_.clear();  // The two may be one.
    AddKernel(StoredReferenceId(verdict), record);
    record.verdict_job = LoadJob(verdict.job_id());
    verdict.clear_job_id();
    return record;
  }

  void AddLaunches(int64_t record_id, Record& record) {
    Rows sets = connection_.Select(
        "SELECT result_id, runs_before, json_array_length(times_ns), "
        "transferred_bytes, transfer_time_ns, times_ns FROM sample_set "
        "WHERE record_id = ? ORDER BY id",
        {record_id});
    for (int64_t result_id = 0; sets.Next(); result_id = sets.Integer(0)) {
      if (sets.Integer(0) != result_id) {
        // The pool here has other records' launches too; its figures are
        // redone.
        AddMeasurement(sets.Integer(0), Measurement::kPooled, record);
      }
      record.measurements.back().launches.push_back(
          {sets.Integer(1), sets.Integer(2), sets.OptionalInteger(3),
           sets.OptionalInteger(4), record.spool->Put(sets.Text(5))});
    }
  }

  Connection& connection_;
  const std::string& path_;
  const RecordSink& sink_;
  std::map<int64_t, size_t> kernel_places_;  // In the record being read.
  int64_t last_source_id_ = 0;
  std::shared_ptr<Source> last_source_;
};

}  // namespace

Status ExportRecords(Connection& connection, const std::string& path,
                     const DataSink& data_sink, const RecordSink& sink) {
  Rows files = connection.Select(
      "SELECT sha256 FROM launch_data WHERE bytes > ? AND sha256 IN "
      "(SELECT sha256 FROM plan_data UNION SELECT sha256 FROM own_launch_data)",
      {kLargestInlineBytes});
  while (files.Next()) {
    ByteStream content = OpenDataFile(connection, files.Text(0));
    RETURN_IF_ERROR(data_sink(files.Text(0), content));
  }
  return Exporter(connection, path, sink).Run();
}

}  // namespace clharvest
