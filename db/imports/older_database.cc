#include "db/imports/older_database.h"

#include <cmath>
#include <map>

#include "base/digest.h"
#include "base/io/text_encoding.h"
#include "model/message_fields.h"
#include "model/program/program.h"

namespace clharvest {
namespace {

constexpr std::string_view kStaticColumns =
    "s.id, s.origin, s.src, "
    "grewe_compute_operation_count AS compute_operation_count, "
    "grewe_rational_operation_count AS rational_operation_count, "
    "grewe_global_memory_access_count AS global_memory_access_count, "
    "grewe_local_memory_access_count AS local_memory_access_count, "
    "grewe_coalesced_memory_access_count AS coalesced_memory_access_count, "
    "grewe_atomic_operation_count AS atomic_operation_count";

constexpr std::string_view kDynamicColumns =
    "opencl_env, hostname, "
    "replace(outcome, 'NO_KERNELS_IN_PROGRAM', 'NO_KERNELS') AS outcome, "
    "gsize, "
    "wgsize, work_item_local_mem_size, work_item_private_mem_size, "
    "transferred_bytes, transfer_time_ns, kernel_time_ns, run_count";

// Sets the fields named by columns `first` onwards. Means may be stored as
// reals.
Status ReadFields(const Rows& row, int first,
                  google::protobuf::Message& message) {
  for (int i = first; i < row.size(); ++i) {
    v1::Value value = row.Value(i);
    if (value.has_blob()) value.set_text(ToValidUtf8(value.blob()));
    if (value.has_real() && std::abs(value.real()) < 9e18) {
      value.set_integer(std::llround(value.real()));
    }
    const auto& field = *message.GetDescriptor()->FindFieldByName(row.Name(i));
    const bool is_time = row.Name(i).ends_with("_ns");
    if (is_time && (value.has_real() || value.integer() < 0 ||
                    value.integer() > kLongestTimeNs)) {
      return {absl::StatusCode::kOutOfRange,
              row.Name(i) + " has wrapped round: " + row.Text(i)};
    }
    if (value.integer() < 0 || !SetFieldValue(message, field, value)) {
      return InvalidArgument("'{}' is no valid {}", ToValidUtf8(row.Text(i)),
                             row.Name(i));
    }
  }
  return OkStatus();
}

class OlderDatabase {
 public:
  OlderDatabase(Connection& connection, const std::string& path,
                const v1::ImportOptions& options, const Limits& limits,
                const RecordSink& sink)
      : connection_(connection),
        path_(path),
        options_(options),
        limits_(limits),
        sink_(sink) {}

  Status Read() {
    if (connection_.SelectInteger(
            "SELECT count(*) FROM sqlite_schema WHERE type = 'table' AND name "
            "IN ('static_features', 'dynamic_features')") != 2) {
      return UnknownFormat(
          "it is an SQLite database, but without the tables static_features "
          "and dynamic_features");
    }
    const bool has_driver =
        connection_
            .SelectInteger(
                "SELECT 1 FROM pragma_table_info('dynamic_features') "
                "WHERE name = 'driver'")
            .has_value();
    results_sql_ = fmt::format(
        "SELECT id, ifnull({}, 'CLDRIVE') AS driver, {} FROM dynamic_features "
        "WHERE static_features_id IS ? ORDER BY id",
        has_driver ? "driver" : "NULL", kDynamicColumns);
    connection_.Select(results_sql_, {nullptr});  // Are the columns all there?
    connection_.ExecuteScript(
        "CREATE INDEX IF NOT EXISTS clharvest_by_kernel "
        "ON dynamic_features (static_features_id)");

    Rows kernels = connection_.SelectOnce(fmt::format(
        "SELECT {} FROM static_features s ORDER BY id", kStaticColumns));
    while (kernels.Next()) RETURN_IF_ERROR(ReadKernel(kernels));
    Rows orphans = connection_.Select(
        "SELECT DISTINCT static_features_id FROM dynamic_features d WHERE NOT "
        "EXISTS (SELECT 1 FROM static_features WHERE id = "
        "d.static_features_id)");
    while (orphans.Next()) {
      KernelRecord kernel;
      kernel.kernel.set_origin(Origin(""));
      kernel.slot = path_ + ":" + orphans.Text(0);
      RETURN_IF_ERROR(ReadResults(ToSql(orphans.Value(0)), kernel,
                                  "no kernel " + orphans.Text(0)));
    }
    return OkStatus();
  }

 private:
  std::string Origin(const std::string& given) const {
    if (!given.empty()) return ToValidUtf8(given);
    return options_.origin().empty() ? "cldrive" : options_.origin();
  }

  Status ReadKernel(const Rows& row) {
    Record record{.path = path_};
    KernelRecord& kernel = record.kernels.emplace_back();
    const auto note = [&](const char* kind, const Status& status) {
      record.problems.push_back(
          {0, kind,
           fmt::format("static_features {}: {}", row.Integer(0),
                       MessageOf(status))});
    };
    const std::string origin = Origin(row.Text(1));
    kernel.rule = KernelRecord::kOnlyKernel;
    kernel.kernel.set_origin(origin);
    if (const size_t colon = origin.rfind(':'); colon != std::string::npos) {
      kernel.kernel.set_kernel_name(origin.substr(colon + 1));
    }
    const Status counts = ReadFields(row, 3, *kernel.kernel.mutable_grewe());
    kernel.counts_imported = counts.ok();
    for (int i = 3; i < row.size(); ++i) {
      if (row.IsNull(i)) kernel.counts_imported = false;
    }
    if (!kernel.counts_imported) kernel.kernel.clear_grewe();
    if (!counts.ok()) note("MALFORMED", counts);

    std::string text = row.Text(2);
    v1::Program program;
    program.set_source_bytes(text);
    StatusOr<v1::Program> canonical = CanonicalProgram(program, limits_);
    if (!canonical.ok()) {
      note("SOURCE", canonical.status());
    } else if (!text.empty()) {
      text = canonical->source();
      kernel.candidates = {
          std::make_shared<Source>(Source{*std::move(canonical)})};
    }
    const std::string identity = Digest()
                                     .AddField("older origin", origin)
                                     .AddField("source", text)
                                     .Finish();
    if (kernel.candidates.empty() && kernel.kernel.kernel_name().empty()) {
      kernel.slot = fmt::format("{}:{}", identity, row.Integer(0));
    }
    record.digest = Sha256(identity + kernel.slot);
    const KernelRecord copy = kernel;
    const std::string digest = record.digest;
    RETURN_IF_ERROR(sink_(std::move(record)));
    return ReadResults(row.Integer(0), copy, digest);
  }

  Status ReadResults(const SqlValue& kernel_id, const KernelRecord& kernel,
                     const std::string& kernel_identity) {
    std::map<std::string, int> repeats;
    Rows rows = connection_.Select(results_sql_, {kernel_id});
    while (rows.Next()) {
      Record record{.path = path_};
      Measurement measurement{.kind = Measurement::kWhole};
      v1::Result& result = measurement.result;
      Status read = ReadFields(rows, 1, result);
      if (result.outcome() == v1::OUTCOME_UNSPECIFIED) {
        read.Update(InvalidArgument("it has no outcome"));
      }
      if (result.opencl_env().empty())
        result.set_opencl_env(options_.opencl_env());
      if (result.hostname().empty()) result.set_hostname(options_.hostname());
      if (result.driver() == v1::Result::CLDRIVE) {
        result.set_inputs(v1::INPUTS_CLDRIVE);
      }
      if (result.has_kernel_time_ns())
        result.set_clock(v1::Result::QUEUED_TO_END);
      const std::string content = ToJson(result) + MessageOf(read);
      record.digest =
          Digest()
              .AddField("kernel", kernel_identity)
              .AddField("mean", content)
              .AddField("repeat", std::to_string(++repeats[content]))
              .Finish();
      if (read.ok()) {
        record.kernels = {kernel};
        record.measurements = {std::move(measurement)};
      } else {
        record.problems.push_back(
            {0, absl::IsOutOfRange(read) ? "WRAPPED_TIME" : "MALFORMED",
             fmt::format("dynamic_features {}: {}", rows.Integer(0),
                         MessageOf(read))});
      }
      RETURN_IF_ERROR(sink_(std::move(record)));
    }
    return OkStatus();
  }

  Connection& connection_;
  const std::string& path_;
  const v1::ImportOptions& options_;
  const Limits& limits_;
  const RecordSink& sink_;
  std::string results_sql_;
};

}  // namespace

Status ReadOlderDatabase(Connection& connection, const std::string& path,
                         const v1::ImportOptions& options, const Limits& limits,
                         const RecordSink& sink) {
  return OlderDatabase(connection, path, options, limits, sink).Read();
}

}  // namespace clharvest
