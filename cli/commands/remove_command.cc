#include <unistd.h>

#include <iostream>

#include "base/strings.h"
#include "cli/commands/commands.h"
#include "cli/flags/flag_groups.h"
#include "cli/output/terminal.h"

namespace clharvest {
namespace {

struct RemoveOptions {
  v1::RemoveRequest remove;
  bool yes = false;
};

std::string RemovedRows(const v1::RemoveResponse& rows) {
  if (rows.fleet_devices() > 0) return Count(rows.fleet_devices(), "device");
  std::string mappings = rows.mapping_rows() > 0
                             ? ", " + Count(rows.mapping_rows(), "mapping row")
                             : "";
  if (rows.dataset_rows() > 0)
    mappings += ", " + Count(rows.dataset_rows(), "row") + " of data sets";
  const std::string changed =
      rows.changed_results() > 0
          ? " (and the launches in " + Count(rows.changed_results(), "result") +
                " shared with other imports)"
          : "";
  const std::string verdicts =
      rows.verdicts() > 0 ? ", " + Count(rows.verdicts(), "verdict") : "";
  return Count(rows.kernels(), "kernel") + mappings + verdicts + " and " +
         Count(rows.results(), "result") + changed;
}

bool Confirmed() {
  std::cerr << "Remove them? [y/N] " << std::flush;
  std::string answer;
  std::getline(std::cin, answer);
  answer = Lowercase(Trim(answer));
  return answer == "y" || answer == "yes";
}

void RemoveFlags(const Flags& flags, Options& /*options*/, RemoveOptions& own) {
  v1::RemoveRequest& remove = own.remove;
  flags.One("--origin", "NAME", "This origin's kernels, with their results",
            [&](const auto& text) { remove.set_origin(text); });
  flags
      .Number("--job", "This job's results or verdicts", 1,
              [&](int64_t id) { remove.set_job_id(id); })
      .Excludes("--origin");
  flags
      .Number("--import", "What this import added", 1,
              [&](int64_t id) { remove.set_import_id(id); })
      .Excludes("--origin")
      .Excludes("--job");
  flags
      .One("--dataset", "NAME", "This data set",
           [&](const auto& name) { remove.set_dataset(name); })
      .Excludes("--origin")
      .Excludes("--job")
      .Excludes("--import");
  flags
      .One("--fleet-host", "HOST",
           "The devices that this machine brought to the fleet",
           [&](const auto& name) { remove.set_fleet_host(name); })
      .Excludes("--origin")
      .Excludes("--job")
      .Excludes("--import")
      .Excludes("--dataset");
  flags.Switch("--dry-run", "Say how much would go, and stop",
               [&] { remove.set_dry_run(true); });
  flags.Switch("-y,--yes", "Do not ask at a terminal", [&] { own.yes = true; });
}

StatusOr<ExitCode> RemoveCommand(const Invocation& call,
                                 const RemoveOptions& own) {
  const v1::RemoveRequest& request = own.remove;
  if (request.target_case() == v1::RemoveRequest::TARGET_NOT_SET) {
    return InvalidArgument(
        "say what to remove: --origin NAME, --job ID, --import ID, --dataset "
        "NAME or --fleet-host HOST");
  }
  v1::RemoveRequest count = request;
  count.set_dry_run(true);
  ASSIGN_OR_RETURN(const v1::RemoveResponse found, call.client.Remove(count));
  if (request.dry_run()) {
    Print(RemovedRows(found) + " would go.\n");
    return kDone;
  }
  Say(RemovedRows(found) + " would go.");
  if (!own.yes && isatty(STDIN_FILENO) != 0 && !Confirmed()) {
    return FailedPrecondition("nothing was removed");
  }
  ASSIGN_OR_RETURN(const v1::RemoveResponse removed,
                   call.client.Remove(request));
  Print("Removed " + RemovedRows(removed) + ".\n");
  return kDone;
}

}  // namespace

CliCommand DeclareRemove(const Flags& flags, Options& options) {
  return WithOwnOptions(flags, options, RemoveFlags, RemoveCommand);
}

}  // namespace clharvest
