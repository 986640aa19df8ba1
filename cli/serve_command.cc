#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/pause.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "server/server.h"

namespace clharvest {
namespace {

bool StdinHasEnded() {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  std::array<char, 4096> ignored;
  return poll(&input, 1, 0) > 0 &&
         read(STDIN_FILENO, ignored.data(), ignored.size()) <= 0;
}

}  // namespace

StatusOr<ExitCode> ServeCommand(const Invocation& call) {
  const Options& options = call.options;
  if (!options.server.empty() || options.listen.empty()) {
    return InvalidArgument("serve takes --listen HOST:PORT, and no --server");
  }
  // The service outlives whoever was reading its log.
  std::signal(SIGPIPE, SIG_IGN);
  const std::stop_token stop = call.signals.StopOnSignal();
  ASSIGN_OR_RETURN(const auto server,
                   Server::Start({.database = options.database,
                                  .workers = options.workers,
                                  .limits = options.limits,
                                  .listen = options.listen,
                                  .insecure = options.insecure,
                                  .log_rpc = options.log_rpc}));
  Say(fmt::format("Serving {}, listening on {}", options.database,
                  server->address()));
  while (Pause(std::chrono::milliseconds(50), stop)) {
    if (options.until_stdin_closes && StdinHasEnded()) break;
  }
  return kDone;
}

}  // namespace clharvest
