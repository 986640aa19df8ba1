#include <map>

#include "base/io/text_encoding.h"
#include "base/strings.h"
#include "cli/commands/commands.h"
#include "cli/flags/flag_groups.h"
#include "cli/flags/flag_values.h"
#include "cli/output/row_batches.h"
#include "cli/output/row_printer.h"
#include "cli/output/terminal.h"

namespace clharvest {
namespace {

struct QueryOptions {
  v1::QueryRequest query;
};

struct FeaturesOptions {
  v1::QueryRequest query;
};

struct SqlOptions {
  std::vector<std::string> statement;
};

// The columns of a wide table that a person most likely wants.
std::vector<std::string> BriefColumns(const std::string& table) {
  if (table == "static_features" || table == "kernels") {
    return {"id",
            "origin",
            "path",
            "kernel_name",
            "parse_status",
            "grewe_compute_operation_count",
            "grewe_rational_operation_count",
            "grewe_global_memory_access_count",
            "grewe_local_memory_access_count",
            "grewe_coalesced_memory_access_count",
            "grewe_atomic_operation_count"};
  }
  if (table == "verdicts") {
    return {"id",      "path",    "reference_id", "requested_size",
            "verdict", "speedup", "speedup_low",  "speedup_high",
            "detail"};
  }
  if (table == "cpu_gpu_mapping_set") {
    return {"id",
            "cpu_gpu_mapping_set_name",
            "benchmark",
            "dataset",
            "wgsize",
            "transferred_bytes",
            "cpu_runtime_ns",
            "gpu_runtime_ns",
            "oracle"};
  }
  std::vector<std::string> columns = {"id", "static_features_id"};
  if (table == "results") {
    columns.insert(columns.end(), {"origin", "kernel_name"});
  } else if (table == "attempts") {
    columns.insert(columns.end(), {"attempt", "superseded"});
  } else if (table != "dynamic_features") {
    return {};
  }
  columns.insert(columns.end(), {"opencl_env", "gsize", "wgsize", "outcome",
                                 "transferred_bytes", "transfer_time_ns",
                                 "kernel_time_ns", "run_count"});
  return columns;
}

// Repeats of a short form match any of their values.
class ShortFilters {
 public:
  explicit ShortFilters(v1::QueryRequest& query) : query_(query) {}

  void AnyOf(const std::string& column, const std::string& value,
             v1::Filter::Operator comparison = v1::Filter::EQUAL) {
    v1::Filter*& filter = filters_[column];
    if (filter == nullptr) filter = query_.add_filters();
    filter->set_column(column);
    filter->set_operator_(comparison);
    filter->add_values(value);
  }

  void Kernel(const std::string& kernel) {
    const bool own_id =
        query_.table() == "static_features" || query_.table() == "kernels";
    const std::string id = own_id ? "id" : "static_features_id";
    AnyOf(ParseInteger(kernel) ? id : "kernel_name", kernel);
    if (filters_.contains("kernel_name") && filters_.contains(id))
      throw UsageError("give --kernel either ids or names, not both");
  }

 private:
  v1::QueryRequest& query_;
  std::map<std::string, v1::Filter*> filters_;
};

// After the flag that sets the table.
void FilterFlags(const Flags& flags, v1::QueryRequest& query) {
  const auto filters = std::make_shared<ShortFilters>(query);
  flags.Many(
      "--where", "CONDITION",
      "Such as gsize>=1024, path~sort, labels.model=a or detail!=NULL; repeats",
      [&](const auto& text) {
        *query.add_filters() = OrUsageError(ParseFilter(text));
      });
  flags.Many("--origin", "NAME", "Only this origin; repeats",
             [filters](const auto& text) { filters->AnyOf("origin", text); });
  flags.Many("--kernel", "ID|NAME", "Only this kernel; repeats",
             [filters](const auto& text) { filters->Kernel(text); });
  flags.Many("--device", "TEXT",
             "Only devices with this in their name, or pocl; repeats",
             [filters](const auto& text) {
               filters->AnyOf("opencl_env", DeviceNamePart(text),
                              v1::Filter::CONTAINS);
             });
  flags
      .Many("--outcome", "OUTCOME", "Only this outcome; repeats",
            [filters](const auto& name) {
              filters->AnyOf("outcome", v1::Outcome_Name(
                                            OrUsageError(ParseOutcome(name))));
            })
      .Commas();
  flags
      .Many("--columns", "A,B", "The columns to print",
            [&](const auto& name) { query.add_columns(name); })
      .Commas();
  flags
      .Many("--count-by", "A,B",
            "Count the rows for each combination of these columns",
            [&](const auto& name) { query.add_count_by(name); })
      .Commas();
  flags
      .Many("--order-by", "COLUMN[:desc]", "The sort order; repeats",
            [&](const auto& text) {
              *query.add_order_by() = OrUsageError(ParseOrder(text));
            })
      .Commas();
  flags.Number("--limit", "The most rows to print", 0,
               [&](int64_t rows) { query.set_limit(rows); });
}

void QueryFlags(const Flags& flags, Options& /*options*/, QueryOptions& own) {
  flags
      .One("table", "TABLE",
           "static_features (or kernels), dynamic_features, results, counts, "
           "attempts, samples, verdicts, cpu_gpu_mapping_set, datasets, "
           "headers, jobs, imports, import_problems, device_aliases or "
           "refused_answers",
           [&](const auto& name) { own.query.set_table(name); })
      .Required();
  FilterFlags(flags, own.query);
}

StatusOr<ExitCode> QueryCommand(const Invocation& call,
                                const QueryOptions& own) {
  v1::QueryRequest request = own.query;
  if (call.options.format == Format::kTable && request.columns().empty() &&
      request.count_by().empty()) {
    for (const std::string& column : BriefColumns(request.table())) {
      request.add_columns(column);
    }
  }
  return PrintBatches(call.options.format, [&](const auto& read) {
    return call.client.Query(request, read);
  });
}

void FeaturesFlags(const Flags& flags, Options& options, FeaturesOptions& own) {
  flags.One("space", "SPACE",
            "Such as InstCount, Autophase or DynamicCounts; without one, they "
            "are listed",
            [&](const auto& name) { own.query.set_table(name); });
  FilterFlags(flags, own.query);
  WorkersFlag(flags, options);
}

StatusOr<ExitCode> FeaturesCommand(const Invocation& call,
                                   const FeaturesOptions& own) {
  const Format format = call.options.format;
  if (!own.query.table().empty()) {
    return PrintBatches(format, [&](const auto& read) {
      return call.client.QueryFeatures(own.query, read,
                                       call.signals.StopOnSignal());
    });
  }
  ASSIGN_OR_RETURN(const v1::ListFeatureSpacesResponse response,
                   call.client.ListFeatureSpaces());
  RowPrinter printer(format, {"name", "extractor_version", "row_for_each",
                              "description", "columns"});
  for (const v1::FeatureSpace& space : response.spaces()) {
    printer.Add(
        RowBuilder()
            .Text(space.name())
            .Text(space.extractor_version())
            .Text(space.per_launch() ? "result" : "kernel")
            .Text(space.description())
            .Text(format == Format::kTable
                      ? std::to_string(space.columns_size())
                      : Join({space.columns().begin(), space.columns().end()},
                             ","))
            .row());
  }
  printer.Finish();
  return kDone;
}

void SqlFlags(const Flags& flags, Options& /*options*/, SqlOptions& own) {
  flags.Paths("statement", "TEXT", "The statement", own.statement).Required();
}

StatusOr<ExitCode> SqlCommand(const Invocation& call, const SqlOptions& own) {
  v1::SqlRequest request;
  request.set_statement(ToValidUtf8(Join(own.statement, " ")));
  return PrintBatches(call.options.format, [&](const auto& read) {
    return call.client.Sql(request, read);
  });
}

}  // namespace

CliCommand DeclareQuery(const Flags& flags, Options& options) {
  return WithOwnOptions(flags, options, QueryFlags, QueryCommand);
}

CliCommand DeclareFeatures(const Flags& flags, Options& options) {
  return WithOwnOptions(flags, options, FeaturesFlags, FeaturesCommand);
}

CliCommand DeclareSql(const Flags& flags, Options& options) {
  return WithOwnOptions(flags, options, SqlFlags, SqlCommand);
}

}  // namespace clharvest
