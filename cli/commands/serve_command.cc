#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/process/sandbox.h"
#include "base/strings.h"
#include "base/threads/pause.h"
#include "cli/commands/commands.h"
#include "cli/flags/flag_groups.h"
#include "cli/output/terminal.h"
#include "cli/secrets.h"
#include "server/fleet/fleet_member.h"
#include "server/server.h"

namespace clharvest {
namespace {

struct ServeOptions {
  std::string listen = "127.0.0.1:50051";
  bool insecure = false;
  bool log_rpc = false;
  bool until_stdin_closes = false;
  std::string certificate_file;
  std::string key_file;
  std::string tokens_file;
  bool weak_confinement = false;
  BrokerOptions broker;
};

struct WorkerOptions {
  BrokerOptions broker;
  std::string hostname;
  bool weak_confinement = false;
};

bool StdinHasEnded() {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  std::array<char, 4096> ignored;
  return poll(&input, 1, 0) > 0 &&
         read(STDIN_FILENO, ignored.data(), ignored.size()) <= 0;
}

void BrokerFlags(const Flags& flags, BrokerOptions& broker, bool required) {
  const Flag url = flags.Path("--nats", "URL",
                              "The fleet's NATS server; $CLHARVEST_NATS_USER "
                              "and $CLHARVEST_NATS_PASSWORD log in",
                              broker.url);
  if (required) url.Required();
  flags.Path("--nats-ca", "FILE",
             "Require TLS of it, with this authority's certificate",
             broker.ca_file);
  broker.user = EnvironmentVariable("CLHARVEST_NATS_USER");
  broker.password = EnvironmentVariable("CLHARVEST_NATS_PASSWORD");
}

StatusOr<Tokens> TokensOf(const ServeOptions& own) {
  Tokens tokens;
  if (!own.tokens_file.empty()) {
    ASSIGN_OR_RETURN(const std::string text, ReadSecretFile(own.tokens_file));
    if (const Status added = tokens.AddLines(text); !added.ok())
      return Annotate(added, own.tokens_file);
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

StatusOr<ServerOptions> ServerOptionsOf(const Options& options,
                                        const ServeOptions& own) {
  ServerOptions settings{.database = options.database,
                         .workers = options.workers,
                         .limits = options.limits,
                         .notice = Say,
                         .listen = own.listen,
                         .insecure = own.insecure,
                         .weak_confinement = own.weak_confinement ||
                                             options.limits.allowed.unconfined,
                         .log_rpc = own.log_rpc,
                         .broker = own.broker};
  ASSIGN_OR_RETURN(settings.certificate, ReadSecretFile(own.certificate_file));
  ASSIGN_OR_RETURN(settings.private_key, ReadSecretFile(own.key_file));
  ASSIGN_OR_RETURN(settings.tokens, TokensOf(own));
  return settings;
}

void WarnOfWeakConfinement(const Options& options,
                           const std::vector<std::string>& secrets) {
  for (const std::string& file : secrets) {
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

void ServeFlags(const Flags& flags, Options& options, ServeOptions& own) {
  flags.One(
      "--listen", "HOST:PORT",
      "The address (default: " + own.listen + "); port 0 picks a free one",
      [&](const auto& text) { own.listen = text; });
  flags.Path("--tls-cert", "FILE",
             "The server's certificate chain, in PEM form",
             own.certificate_file);
  flags.Path("--tls-key", "FILE", "Its private key", own.key_file);
  flags.Path("--tokens", "FILE",
             "Lines of 'read-only TOKEN' or 'read-write TOKEN'; "
             "$CLHARVEST_READ_TOKEN and $CLHARVEST_WRITE_TOKEN add one each",
             own.tokens_file);
  flags.Switch("--insecure",
               "Allow an address other than loopback without TLS and tokens",
               [&] { own.insecure = true; });
  flags.Switch("--weak-confinement",
               "Allow one although this kernel lacks Landlock or seccomp",
               [&] { own.weak_confinement = true; });
  BrokerFlags(flags, own.broker, false);
  flags.Switch("--log-rpc", "Print each call with its status and duration",
               [&] { own.log_rpc = true; });
  flags.Switch("--until-stdin-closes",
               "Stop when stdin ends, as a program's private server should",
               [&] { own.until_stdin_closes = true; });
  WorkersFlag(flags, options);
}

StatusOr<ExitCode> ServeCommand(const Invocation& call,
                                const ServeOptions& own) {
  const Options& options = call.options;
  if (!options.server.empty() || own.listen.empty()) {
    return InvalidArgument("serve takes --listen HOST:PORT, and no --server");
  }
  // The service outlives whoever was reading its log.
  std::signal(SIGPIPE, SIG_IGN);
  const std::stop_token stop = call.signals.StopOnSignal();
  ASSIGN_OR_RETURN(const ServerOptions settings, ServerOptionsOf(options, own));
  WarnOfWeakConfinement(
      options, {options.database_given ? options.database : "", own.key_file,
                own.tokens_file});
  ASSIGN_OR_RETURN(const auto server, Server::Start(settings));
  Say(fmt::format("Serving {}, listening on {}", options.database,
                  server->address()));
  while (Pause(std::chrono::milliseconds(50), stop)) {
    RETURN_IF_ERROR(server->CheckDatabase());
    if (own.until_stdin_closes && StdinHasEnded()) break;
  }
  return kDone;
}

void WorkerFlags(const Flags& flags, Options& options, WorkerOptions& own) {
  BrokerFlags(flags, own.broker, true);
  DeviceFlag(flags, options);
  flags.One("--hostname", "NAME",
            "What to call this machine (default: its own name)",
            [&](const auto& name) { own.hostname = name; });
  flags.Switch("--weak-confinement",
               "Take tasks although this kernel lacks Landlock or seccomp",
               [&] { own.weak_confinement = true; });
  WorkersFlag(flags, options);
}

StatusOr<ExitCode> WorkerCommand(const Invocation& call,
                                 const WorkerOptions& own) {
  const Options& options = call.options;
  if (!options.server.empty() || options.database_given)
    return InvalidArgument("a worker takes --nats, and no --server or --db");
  WarnOfWeakConfinement(options, {});
  if (!MissingMechanisms().empty() && !own.weak_confinement &&
      !options.limits.allowed.unconfined) {
    return FailedPrecondition(
        "a worker runs the kernels of other machines; --weak-confinement does "
        "so all the same");
  }
  std::signal(SIGPIPE, SIG_IGN);
  const auto& devices = options.drive.settings().devices();
  RETURN_IF_ERROR(RunFleetMember({own.broker,
                                  {devices.begin(), devices.end()},
                                  own.hostname,
                                  options.workers,
                                  options.limits,
                                  Say},
                                 call.signals.StopOnSignal()));
  return kDone;
}

}  // namespace

CliCommand DeclareServe(const Flags& flags, Options& options) {
  return WithOwnOptions(flags, options, ServeFlags, ServeCommand);
}

CliCommand DeclareWorker(const Flags& flags, Options& options) {
  return WithOwnOptions(flags, options, WorkerFlags, WorkerCommand);
}

}  // namespace clharvest
