#include <fstream>

#include "base/strings.h"
#include "cli/commands/commands.h"
#include "cli/output/output_path.h"
#include "cli/output/terminal.h"

namespace clharvest {

StatusOr<ExitCode> ReportCommand(const Invocation& call) {
  const std::string& path = call.options.output;
  RETURN_IF_ERROR(CheckIsNoDatabase(path));
  v1::GetReportRequest request;
  *request.mutable_origins() = call.options.drive.selection().origins();
  // It is opened late, so that a database that cannot be read does not cost the
  // last report.
  std::ofstream out;
  v1::ReportPiece last;
  Status written;
  const auto append = [&](const v1::ReportPiece& piece) {
    if (written.ok() && !out.is_open()) out.open(path, std::ios::binary);
    out << piece.content() << std::flush;
    if (!out)
      written.Update(
          Unavailable("cannot write {}: {}", path, ErrnoText(errno)));
    if (piece.content().empty()) last = piece;
  };
  RETURN_IF_ERROR(
      call.client.GetReport(request, append, call.signals.StopOnSignal()));
  RETURN_IF_ERROR(written);
  Say(fmt::format("Wrote {}, with {} and {}.", path,
                  Count(last.kernels(), "kernel"),
                  Count(last.results(), "result")));
  return kDone;
}

}  // namespace clharvest
