#include "base/strings.h"
#include "cli/commands/commands.h"
#include "cli/flags/flag_groups.h"
#include "cli/output/output_path.h"
#include "cli/output/terminal.h"

namespace clharvest {
namespace {

struct ReportOptions {
  std::string output;
};

void ReportFlags(const Flags& flags, Options& options, ReportOptions& own) {
  flags.Path("-o,--output", "FILE", "The HTML file to write", own.output)
      .Required();
  flags.Many("--origin", "NAME", "Only this origin; repeats",
             [&](const auto& text) {
               options.drive.mutable_selection()->add_origins(text);
             });
}

StatusOr<ExitCode> ReportCommand(const Invocation& call,
                                 const ReportOptions& own) {
  const std::string& path = own.output;
  RETURN_IF_ERROR(CheckOutputPath(path));
  v1::GetReportRequest request;
  *request.mutable_origins() = call.options.drive.selection().origins();
  OutputFile out(path);
  v1::ReportPiece last;
  const auto append = [&](const v1::ReportPiece& piece) {
    out.Append(piece.content());
    if (piece.content().empty()) last = piece;
  };
  RETURN_IF_ERROR(
      call.client.GetReport(request, append, call.signals.StopOnSignal()));
  RETURN_IF_ERROR(out.status());
  Say(fmt::format("Wrote {}, with {} and {}.", path,
                  Count(last.kernels(), "kernel"),
                  Count(last.results(), "result")));
  return kDone;
}

}  // namespace

CliCommand DeclareReport(const Flags& flags, Options& options) {
  return WithOwnOptions(flags, options, ReportFlags, ReportCommand);
}

}  // namespace clharvest
