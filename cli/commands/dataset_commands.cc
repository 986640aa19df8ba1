#include "base/strings.h"
#include "cli/commands/commands.h"
#include "cli/output/row_batches.h"
#include "cli/output/terminal.h"

namespace clharvest {

StatusOr<ExitCode> ListDatasetsCommand(const Invocation& call) {
  v1::QueryRequest request;
  request.set_table("datasets");
  return PrintBatches(call.options.format, [&](const auto& read) {
    return call.client.Query(request, read);
  });
}

StatusOr<ExitCode> CreateDatasetCommand(const Invocation& call) {
  v1::CreateDatasetRequest request = call.options.create_dataset;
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

StatusOr<ExitCode> ExportDatasetCommand(const Invocation& call) {
  return PrintBatches(call.options.format, [&](const auto& read) {
    return call.client.ExportDataset(call.options.export_dataset, read);
  });
}

}  // namespace clharvest
