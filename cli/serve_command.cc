#include <condition_variable>
#include <csignal>
#include <mutex>

#include "cli/commands.h"
#include "cli/terminal.h"
#include "server/server.h"

namespace clharvest {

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
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait(lock, stop, [] { return false; });
  return kDone;
}

}  // namespace clharvest
