#include "cli/commands/add_sources.h"
#include "cli/flags/flag_groups.h"
#include "cli/output/result_rows.h"
#include "cli/output/row_printer.h"
#include "cli/output/terminal.h"

namespace clharvest {
namespace {

StatusOr<ExitCode> AddCommand(const Invocation& call) {
  const Format format = call.options.format;
  std::optional<RowPrinter> printer;
  const auto print = [&](const v1::AddedProgram& program) {
    if (!printer) printer.emplace(format, KernelColumns(format));
    for (const v1::Kernel& kernel : program.kernels())
      printer->Add(KernelRow(format, program, kernel));
  };
  const StatusOr<AddSummary> summary =
      AddSources(call, call.options.sources, {.stored = print});
  if (printer) printer->Finish();
  RETURN_IF_ERROR(summary.status());
  Say(summary->text);
  return summary->exit_code;
}

}  // namespace

CliCommand DeclareAdd(const Flags& flags, Options& options) {
  SourceFlags(flags, options).Required();
  WorkersFlag(flags, options);
  return AddCommand;
}

}  // namespace clharvest
