#include "base/strings.h"
#include "cli/commands/add_sources.h"
#include "cli/flags/flag_groups.h"
#include "cli/output/job_watcher.h"
#include "cli/output/row_printer.h"
#include "cli/output/terminal.h"

namespace clharvest {
namespace {

Status Follow(const Invocation& call, v1::DriveRequest request,
              bool print_rows) {
  request.set_include_activity(true);
  const auto say = [](const v1::JobEvent& event) {
    SayDetached(event.started(), "launch", "launches");
  };
  if (request.detach()) return call.client.Drive(request, say, {});
  return WatchJob(call.options, print_rows, [&](const auto& read) {
    return call.client.Drive(request, read, call.signals.StopOnSignal());
  });
}

Status CountWork(const Invocation& call, const v1::DriveRequest& request) {
  const auto print = [&](const v1::JobEvent& event) {
    const v1::JobStarted& work = event.started();
    RowPrinter printer(
        call.options.format,
        {"kernels", "devices", "pending_launches", "stored_launches"});
    printer.Add(RowBuilder()
                    .Integer(work.kernels())
                    .Integer(work.devices_size())
                    .Integer(work.pending_launches())
                    .Integer(work.stored_launches())
                    .row());
    printer.Finish();
    if (work.older_plans() > 0) {
      Say(fmt::format(
          "An older planner made {} of these kernels; --replan makes new ones.",
          Count(work.older_plans(), "plan")));
    }
  };
  return call.client.Drive(request, print, {});
}

StatusOr<ExitCode> DriveCommand(const Invocation& call) {
  ASSIGN_OR_RETURN(const v1::DriveRequest request, DriveRequestOf(call));
  // A campaign's rows are wanted only if a format is asked for.
  RETURN_IF_ERROR(request.dry_run()
                      ? CountWork(call, request)
                      : Follow(call, request, call.options.format_given));
  return kDone;
}

StatusOr<ExitCode> RunCommand(const Invocation& call) {
  ASSIGN_OR_RETURN(v1::DriveRequest request, DriveRequestOf(call));
  RETURN_IF_ERROR(CheckDevices(call));
  ASSIGN_OR_RETURN(const AddSummary summary,
                   AddSources(call, call.options.sources));
  Say(summary.text);
  if (!summary.Select(*request.mutable_selection())) return summary.exit_code;
  request.set_include_stored(true);
  RETURN_IF_ERROR(Follow(call, request, true));
  return summary.exit_code;
}

}  // namespace

CliCommand DeclareDrive(const Flags& flags, Options& options) {
  SelectionFlags(flags, options);
  DriveFlags(flags, options);
  return DriveCommand;
}

CliCommand DeclareRun(const Flags& flags, Options& options) {
  SourceFlags(flags, options);
  DriveFlags(flags, options);
  return RunCommand;
}

}  // namespace clharvest
