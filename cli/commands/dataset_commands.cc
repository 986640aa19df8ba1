#include "base/strings.h"
#include "cli/commands/commands.h"
#include "cli/flags/flag_groups.h"
#include "cli/output/row_batches.h"
#include "cli/output/terminal.h"

namespace clharvest {
namespace {

struct CreateDatasetOptions {
  v1::CreateDatasetRequest create_dataset;
};

struct ExportDatasetOptions {
  v1::ExportDatasetRequest export_dataset;
};

StatusOr<ExitCode> ListDatasetsCommand(const Invocation& call) {
  v1::QueryRequest request;
  request.set_table("datasets");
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
  flags
      .One("--cpu", "SEL",
           "The device that stands as the CPU, among those with results",
           [&](const auto& text) { request.set_cpu(text); })
      .Required();
  flags
      .One("--gpu", "SEL", "The one that stands as the GPU",
           [&](const auto& text) { request.set_gpu(text); })
      .Required();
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
  Say(fmt::format("Made '{}' with {}; {} left out.\nCPU: {}\nGPU: {}",
                  request.name(), Count(made.rows(), "row"),
                  Count(left_out, "result"), made.cpu_opencl_env(),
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
}

StatusOr<ExitCode> ExportDatasetCommand(const Invocation& call,
                                        const ExportDatasetOptions& own) {
  return PrintBatches(call.options.format, [&](const auto& read) {
    return call.client.ExportDataset(own.export_dataset, read);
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
