#include <nlohmann/json.hpp>

#include "base/strings.h"
#include "cli/commands/commands.h"
#include "cli/flags/flag_groups.h"
#include "cli/flags/flag_values.h"
#include "cli/output/output_path.h"
#include "cli/output/row_batches.h"
#include "cli/output/terminal.h"
#include "model/message_fields.h"

namespace clharvest {
namespace {

struct CreateDatasetOptions {
  v1::CreateDatasetRequest create_dataset;
};

struct ExportDatasetOptions {
  v1::ExportDatasetRequest export_dataset;
  std::string card_file;
};

StatusOr<ExitCode> ListDatasetsCommand(const Invocation& call) {
  v1::QueryRequest request;
  request.set_table("datasets");
  // A card is too long for a table.
  for (const char* column :
       {"name", "kind", "rows", "kernels", "cpu_opencl_env", "gpu_opencl_env",
        "import_id", "job_id"}) {
    if (call.options.format == Format::kTable) request.add_columns(column);
  }
  return PrintBatches(call.options.format, [&](const auto& read) {
    return call.client.Query(request, read);
  });
}

void CreateDatasetFlags(const Flags& flags, Options& options,
                        CreateDatasetOptions& own) {
  v1::CreateDatasetRequest& request = own.create_dataset;
  flags
      .One("name", "NAME", "The set's name",
           [&](const auto& text) { request.set_name(text); })
      .Required();
  flags.One(
      "--kind", "runtime|best|mapping",
      "Run times (the default), tunings' winners, or pairs of --cpu and --gpu",
      [&](const std::string& name) {
        auto kind = v1::CreateDatasetRequest::KIND_UNSPECIFIED;
        if (!v1::CreateDatasetRequest::Kind_Parse(Uppercase(name), &kind))
          throw UsageError("--kind takes runtime, best or mapping, not '" +
                           name + "'");
        request.set_kind(kind);
      });
  flags.Many("--device", "SEL",
             "Only this device, among those with results; repeats",
             [&](const auto& text) { request.add_devices(text); });
  flags
      .Many("--features", "SPACE", "Add this feature space's columns; repeats",
            [&](const auto& text) { request.add_features(text); })
      .Commas();
  flags.One("--timing", "transfers|hot|cold",
            "Only rows that were timed so (default: the commonest way)",
            [&](const auto& name) {
              request.set_timing(OrUsageError(ParseTiming(name)));
            });
  flags.One("--cpu", "SEL",
            "For a mapping set: the device that stands as the CPU",
            [&](const auto& text) { request.set_cpu(text); });
  flags.One("--gpu", "SEL", "The one that stands as the GPU",
            [&](const auto& text) { request.set_gpu(text); });
  flags.Number("--min-runs",
               "The runs that a result needs unless it converged (default: 30)",
               1, [&](int64_t runs) { request.set_min_runs(runs); });
  KernelFlags(flags, options);
  flags.Switch("--unique", "Only one of the kernels that share a hash",
               [&] { options.drive.mutable_selection()->set_unique(true); });
  flags.Switch("--keep-races",
               "Also take results that have a data race or an unset read",
               [&] { request.set_keep_races(true); });
  flags.Switch("--keep-plan-warnings",
               "Also take results whose plan may be unlike real use",
               [&] { request.set_keep_plan_warnings(true); });
  flags.Switch("--keep-unchecked",
               "Also take results whose accesses were not checked, such as "
               "imported ones",
               [&] { request.set_keep_unchecked(true); });
  flags.Switch("--keep-near-floor",
               "Also take results whose time is near the launch floor",
               [&] { request.set_keep_near_floor(true); });
  flags.Switch(
      "--pinned",
      "Take the results from pinned memory, and not those from pageable",
      [&] { request.set_pinned(true); });
  flags.Switch("--replace", "Take the place of a set of that name",
               [&] { request.set_replace(true); });
}

StatusOr<ExitCode> CreateDatasetCommand(const Invocation& call,
                                        const CreateDatasetOptions& own) {
  v1::CreateDatasetRequest request = own.create_dataset;
  *request.mutable_selection() = call.options.drive.selection();
  ASSIGN_OR_RETURN(const v1::CreateDatasetResponse made,
                   call.client.CreateDataset(request));
  int64_t left_out = 0;
  for (const v1::LeftOut& entry : made.left_out()) left_out += entry.results();
  Say(fmt::format(
      "Made '{}' with {}; {} left out.", request.name(),
      Count(made.rows(), "row"),
      Count(left_out, request.kind() == v1::CreateDatasetRequest::BEST
                          ? "tuning"
                          : "result")));
  if (!made.cpu_opencl_env().empty())
    Say(fmt::format("CPU: {}\nGPU: {}", made.cpu_opencl_env(),
                    made.gpu_opencl_env()));
  if (left_out == 0 && call.options.format == Format::kTable) return kDone;
  RowPrinter printer(call.options.format, {"left_out", "reason"});
  for (const v1::LeftOut& entry : made.left_out())
    printer.Add(
        RowBuilder().Integer(entry.results()).Text(entry.reason()).row());
  printer.Finish();
  return kDone;
}

void ExportDatasetFlags(const Flags& flags, Options& /*options*/,
                        ExportDatasetOptions& own) {
  v1::ExportDatasetRequest& request = own.export_dataset;
  flags
      .One("name", "NAME", "The set's name",
           [&](const auto& text) { request.set_name(text); })
      .Required();
  flags.One(
      "--folds", "N", "Add a column that assigns each row to one of N folds",
      [&](const auto& text) {
        request.set_folds(
            static_cast<int32_t>(WholeNumber("--folds", text, 2, INT32_MAX)));
      });
  flags.One("--group-by", "kernel|origin",
            "Whose rows a fold keeps together (default: kernel)",
            [&](const std::string& name) {
              v1::ExportDatasetRequest::Grouping grouping{};
              if (!v1::ExportDatasetRequest::Grouping_Parse(Uppercase(name),
                                                            &grouping) ||
                  request.folds() == 0) {
                throw UsageError(
                    "--group-by takes kernel or origin, and needs --folds");
              }
              request.set_group_by(grouping);
            });
  flags.Number("--seed", "Chooses among the ways to assign folds (default: 0)",
               0, [&](int64_t seed) { request.set_seed(seed); });
  flags.Switch("--src", "Add each kernel's source",
               [&] { request.set_with_source(true); });
  flags.Path("--card", "FILE",
             "Write how the set was made, and what it leaves out, as JSON",
             own.card_file);
}

Status SaveCard(Client& client, const ExportDatasetOptions& own) {
  v1::QueryRequest request;
  request.set_table("datasets");
  request.add_columns("card");
  v1::Filter& filter = *request.add_filters();
  filter.set_column("name");
  filter.add_values(own.export_dataset.name());
  std::string text;
  RETURN_IF_ERROR(client.Query(request, [&](const v1::RowBatch& batch) {
    for (const v1::Row& row : batch.rows()) text = row.values(0).text();
  }));
  auto card = nlohmann::ordered_json::parse(text, nullptr, false);
  if (!card.is_object())
    return FailedPrecondition(
        "'{}' has no card, since it was imported or an older clharvest made it",
        own.export_dataset.name());
  card["export"] = nlohmann::ordered_json::parse(ToJson(own.export_dataset));
  OutputFile out(own.card_file);
  out.Append(card.dump(2) + "\n");
  return out.status();
}

StatusOr<ExitCode> ExportDatasetCommand(const Invocation& call,
                                        const ExportDatasetOptions& own) {
  return PrintBatches(call.options.format, [&](const auto& read) {
    RETURN_IF_ERROR(call.client.ExportDataset(own.export_dataset, read));
    return own.card_file.empty() ? OkStatus() : SaveCard(call.client, own);
  });
}

}  // namespace

CliCommand DeclareListDatasets(const Flags& /*flags*/, Options& /*options*/) {
  return ListDatasetsCommand;
}

CliCommand DeclareCreateDataset(const Flags& flags, Options& options) {
  return WithOwnOptions(flags, options, CreateDatasetFlags,
                        CreateDatasetCommand);
}

CliCommand DeclareExportDataset(const Flags& flags, Options& options) {
  return WithOwnOptions(flags, options, ExportDatasetFlags,
                        ExportDatasetCommand);
}

}  // namespace clharvest
