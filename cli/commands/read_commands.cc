#include "base/io/text_encoding.h"
#include "base/strings.h"
#include "cli/commands/commands.h"
#include "cli/output/row_batches.h"
#include "cli/output/row_printer.h"
#include "cli/output/terminal.h"

namespace clharvest {
namespace {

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

}  // namespace

StatusOr<ExitCode> DevicesCommand(const Invocation& call) {
  v1::ListDevicesRequest request;
  *request.mutable_devices() = call.options.drive.settings().devices();
  ASSIGN_OR_RETURN(const v1::ListDevicesResponse response,
                   call.client.ListDevices(request));
  const bool table = call.options.format == Format::kTable;
  std::vector<std::string> columns = {"index",
                                      "name",
                                      "hostname",
                                      "compute_units",
                                      "max_group_size",
                                      "global_memory_bytes",
                                      "max_buffer_bytes",
                                      "local_memory_bytes",
                                      "max_constant_bytes"};
  if (!table) {
    columns.insert(columns.end(),
                   {"type", "platform_name", "device_name", "driver_version",
                    "opencl_version", "timer_resolution_ns", "problem",
                    "last_contact", "absent"});
  } else if (!response.devices().empty() &&
             !response.devices(0).last_contact().empty()) {
    columns.insert(columns.begin() + 3, "last_contact");
  }
  std::vector<std::string> headings = columns;
  for (std::string& heading : headings) {
    if (table) heading = ReplaceAll(heading, "_bytes", "");
  }
  RowPrinter printer(call.options.format, headings);
  for (const v1::Device& device : response.devices()) {
    RowBuilder builder;
    for (const std::string& column : columns) builder.Field(device, column);
    v1::Row row = builder.row();
    for (size_t i = 0; i < columns.size(); ++i) {
      v1::Value& value = *row.mutable_values(static_cast<int>(i));
      if (headings[i] != columns[i])
        value.set_text(ReadableBytes(value.integer()));
    }
    printer.Add(row);
  }
  printer.Finish();
  for (const v1::Device& device : response.devices()) {
    if (device.absent())
      Say(fmt::format("warning: {} on {} is absent", device.name(),
                      device.hostname()));
    if (device.problem().empty()) continue;
    Say(fmt::format("warning: {} is unhealthy: {}", device.name(),
                    device.problem()));
  }
  for (const std::string& warning : response.warnings()) {
    Say("warning: " + warning);
  }
  if (response.devices().empty()) {
    Say("No OpenCL device was found. pocl-opencl-icd provides one for the CPU; "
        "a fleet gets them from `clharvest worker`.");
  }
  return kDone;
}

StatusOr<ExitCode> QueryCommand(const Invocation& call) {
  v1::QueryRequest request = call.options.query;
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

StatusOr<ExitCode> FeaturesCommand(const Invocation& call) {
  const Format format = call.options.format;
  if (!call.options.query.table().empty()) {
    return PrintBatches(format, [&](const auto& read) {
      return call.client.QueryFeatures(call.options.query, read,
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

StatusOr<ExitCode> AliasCommand(const Invocation& call) {
  const v1::SetDeviceAliasRequest& request = call.options.alias;
  if (request.alias().empty() && !call.options.remove_alias) {
    v1::QueryRequest aliases;
    aliases.set_table("device_aliases");
    return PrintBatches(call.options.format, [&](const auto& read) {
      return call.client.Query(aliases, read);
    });
  }
  if (request.name().empty() != call.options.remove_alias) {
    return InvalidArgument("alias takes ALIAS NAME, or --remove ALIAS");
  }
  ASSIGN_OR_RETURN(const v1::SetDeviceAliasResponse response,
                   call.client.SetDeviceAlias(request));
  Say(fmt::format("{} stored under '{}' will show '{}'.",
                  Count(response.results(), "result"), request.alias(),
                  request.name().empty() ? request.alias() : request.name()));
  return kDone;
}

StatusOr<ExitCode> SqlCommand(const Invocation& call) {
  v1::SqlRequest request;
  request.set_statement(ToValidUtf8(Join(call.options.statement, " ")));
  return PrintBatches(call.options.format, [&](const auto& read) {
    return call.client.Sql(request, read);
  });
}

}  // namespace clharvest
