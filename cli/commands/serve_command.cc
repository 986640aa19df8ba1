#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/process/sandbox.h"
#include "base/strings.h"
#include "base/threads/pause.h"
#include "cli/commands/commands.h"
#include "cli/output/terminal.h"
#include "cli/secrets.h"
#include "server/fleet/fleet_member.h"
#include "server/server.h"

namespace clharvest {
namespace {

bool StdinHasEnded() {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  std::array<char, 4096> ignored;
  return poll(&input, 1, 0) > 0 &&
         read(STDIN_FILENO, ignored.data(), ignored.size()) <= 0;
}

BrokerOptions BrokerOptionsOf(const Options& options) {
  return {options.nats_url, EnvironmentVariable("CLHARVEST_NATS_USER"),
          EnvironmentVariable("CLHARVEST_NATS_PASSWORD"), options.nats_ca_file};
}

StatusOr<Tokens> TokensOf(const Options& options) {
  Tokens tokens;
  if (!options.tokens_file.empty()) {
    ASSIGN_OR_RETURN(const std::string text,
                     ReadSecretFile(options.tokens_file));
    if (const Status added = tokens.AddLines(text); !added.ok())
      return Annotate(added, options.tokens_file);
  }
  for (const auto& [name, access] :
       {std::pair{"CLHARVEST_READ_TOKEN", Access::kRead},
        {"CLHARVEST_WRITE_TOKEN", Access::kWrite}}) {
    // One that is set but empty must not leave the server open.
    if (std::getenv(name) == nullptr) continue;
    if (const Status added = tokens.Add(access, EnvironmentVariable(name));
        !added.ok())
      return Annotate(added, std::string("$") + name);
  }
  return tokens;
}

StatusOr<ServerOptions> ServerOptionsOf(const Options& options) {
  ServerOptions settings{.database = options.database,
                         .workers = options.workers,
                         .limits = options.limits,
                         .notice = Say,
                         .listen = options.listen,
                         .insecure = options.insecure,
                         .weak_confinement = options.weak_confinement ||
                                             options.limits.allowed.unconfined,
                         .log_rpc = options.log_rpc,
                         .broker = BrokerOptionsOf(options)};
  ASSIGN_OR_RETURN(settings.certificate,
                   ReadSecretFile(options.certificate_file));
  ASSIGN_OR_RETURN(settings.private_key, ReadSecretFile(options.key_file));
  ASSIGN_OR_RETURN(settings.tokens, TokensOf(options));
  return settings;
}

void WarnOfWeakConfinement(const Options& options) {
  for (const std::string& file :
       {options.database_given ? options.database : "", options.key_file,
        options.tokens_file}) {
    if (!file.empty() && IsReadableByWorkers(file, options.limits.allowed))
      Say("warning: " + file + " lies where kernels can read it");
  }
  const std::vector<std::string> missing = MissingMechanisms();
  if (options.limits.allowed.unconfined) {
    Say("warning: workers are not confined");
  } else if (!missing.empty()) {
    Say(fmt::format(
        "warning: this kernel lacks {}, so workers are not fully confined",
        Join(missing, " and ")));
  }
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
  ASSIGN_OR_RETURN(const ServerOptions settings, ServerOptionsOf(options));
  WarnOfWeakConfinement(options);
  ASSIGN_OR_RETURN(const auto server, Server::Start(settings));
  Say(fmt::format("Serving {}, listening on {}", options.database,
                  server->address()));
  while (Pause(std::chrono::milliseconds(50), stop)) {
    RETURN_IF_ERROR(server->CheckDatabase());
    if (options.until_stdin_closes && StdinHasEnded()) break;
  }
  return kDone;
}

StatusOr<ExitCode> WorkerCommand(const Invocation& call) {
  const Options& options = call.options;
  if (!options.server.empty() || options.database_given)
    return InvalidArgument("a worker takes --nats, and no --server or --db");
  WarnOfWeakConfinement(options);
  if (!MissingMechanisms().empty() && !options.weak_confinement &&
      !options.limits.allowed.unconfined) {
    return FailedPrecondition(
        "a worker runs the kernels of other machines; --weak-confinement does "
        "so all the same");
  }
  std::signal(SIGPIPE, SIG_IGN);
  const auto& devices = options.drive.settings().devices();
  RETURN_IF_ERROR(RunFleetMember({BrokerOptionsOf(options),
                                  {devices.begin(), devices.end()},
                                  options.hostname,
                                  options.workers,
                                  options.limits,
                                  Say},
                                 call.signals.StopOnSignal()));
  return kDone;
}

}  // namespace clharvest
