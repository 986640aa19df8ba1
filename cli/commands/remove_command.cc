#include <unistd.h>

#include <iostream>

#include "base/strings.h"
#include "cli/commands/commands.h"
#include "cli/output/terminal.h"

namespace clharvest {
namespace {

std::string RemovedRows(const v1::RemoveResponse& rows) {
  if (rows.fleet_devices() > 0) return Count(rows.fleet_devices(), "device");
  const std::string mappings =
      rows.mapping_rows() > 0 ? ", " + Count(rows.mapping_rows(), "mapping row")
                              : "";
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

}  // namespace

StatusOr<ExitCode> RemoveCommand(const Invocation& call) {
  const v1::RemoveRequest& request = call.options.remove;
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
  if (!call.options.yes && isatty(STDIN_FILENO) != 0 && !Confirmed()) {
    return FailedPrecondition("nothing was removed");
  }
  ASSIGN_OR_RETURN(const v1::RemoveResponse removed,
                   call.client.Remove(request));
  Print("Removed " + RemovedRows(removed) + ".\n");
  return kDone;
}

}  // namespace clharvest
