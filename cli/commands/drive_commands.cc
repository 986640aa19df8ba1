#include <set>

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

// Returns the ids of those of `kernels` that --kernel names. A source that does
// not parse may hold any name, so it stays in.
StatusOr<std::vector<int64_t>> NamedAmong(
    const std::vector<v1::Kernel>& kernels,
    const v1::KernelSelection& selection) {
  std::set<std::string> wanted(selection.kernel_names().begin(),
                               selection.kernel_names().end());
  for (const int64_t id : selection.kernel_ids())
    wanted.insert(std::to_string(id));
  std::set<std::string> missing = wanted;
  std::set<std::string> names;
  std::vector<int64_t> ids;
  for (const v1::Kernel& kernel : kernels) {
    const std::string id = std::to_string(kernel.id());
    if (kernel.kernel_name().empty() || wanted.contains(kernel.kernel_name()) ||
        wanted.contains(id))
      ids.push_back(kernel.id());
    missing.erase(kernel.kernel_name());
    missing.erase(id);
    names.insert(kernel.kernel_name());
  }
  names.erase("");
  if (missing.empty() || names.empty()) return ids;
  return NotFound("--kernel {}: the sources' kernels are {:.500}",
                  *missing.begin(), Join({names.begin(), names.end()}, ", "));
}

StatusOr<ExitCode> RunCommand(const Invocation& call) {
  ASSIGN_OR_RETURN(v1::DriveRequest request, DriveRequestOf(call));
  RETURN_IF_ERROR(CheckDevices(call));
  std::vector<v1::Kernel> kernels;
  const auto stored = [&](const v1::AddedProgram& program) {
    if (request.selection().kernel_names_size() +
            request.selection().kernel_ids_size() >
        0)
      kernels.insert(kernels.end(), program.kernels().begin(),
                     program.kernels().end());
  };
  ASSIGN_OR_RETURN(AddSummary summary,
                   AddSources(call, call.options.sources, {.stored = stored}));
  Say(summary.text);
  if (!kernels.empty()) {
    ASSIGN_OR_RETURN(summary.kernel_ids,
                     NamedAmong(kernels, request.selection()));
  }
  request.mutable_selection()->clear_kernel_ids();
  request.mutable_selection()->clear_kernel_names();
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
  SourceFlags(flags, options).Required();
  KernelFlag(flags, options);
  DriveFlags(flags, options);
  return RunCommand;
}

}  // namespace clharvest
