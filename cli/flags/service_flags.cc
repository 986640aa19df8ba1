#include <filesystem>

#include "base/strings.h"
#include "cli/flags/flag_groups.h"
#include "cli/secrets.h"

namespace clharvest {
namespace {

void BrokerFlags(const Flags& flags, Options& options, bool required) {
  const Flag url = flags.Path("--nats", "URL",
                              "The fleet's NATS server; $CLHARVEST_NATS_USER "
                              "and $CLHARVEST_NATS_PASSWORD log in",
                              options.nats_url);
  if (required) url.Required();
  flags.Path("--nats-ca", "FILE",
             "Require TLS of it, with this authority's certificate",
             options.nats_ca_file);
}

void AddListed(const char* variable, std::vector<std::string>& list) {
  const std::string text = EnvironmentVariable(variable);
  for (const std::string_view item : Split(text, ':')) {
    if (!item.empty()) list.emplace_back(item);
  }
}

}  // namespace

void ConnectionFlags(const Flags& flags, Options& options) {
  flags.Switch("--tls",
               "Reach the --server over TLS, trusting the system's authorities",
               [&] { options.tls = true; });
  flags.Path("--tls-ca", "FILE", "The same, trusting this certificate",
             options.tls_ca_file);
  flags.Path("--token-file", "FILE",
             "The token for the --server (default: $CLHARVEST_TOKEN)",
             options.token_file);
}

void AllowanceFlags(const Flags& flags, Options& options) {
  Allowances& allowed = options.limits.allowed;
  flags.Paths("--allow-read", "PATH",
              "Let this process's workers read this too; repeats",
              allowed.readable);
  flags.Paths("--allow-write", "PATH", "Let them write this too; repeats",
              allowed.writable);
  flags.Paths("--allow-env", "NAME",
              "Leave them this environment variable; repeats",
              allowed.variables);
  flags.Paths("--allow-build-option", "OPTION",
              "Accept this build option, or all that start as one that ends in "
              "*; repeats",
              allowed.build_options);
  flags.Switch("--unconfined", "Do not confine workers",
               [&] { allowed.unconfined = true; });
  flags.Then([&] {
    AddListed("CLHARVEST_ALLOW_READ", allowed.readable);
    AddListed("CLHARVEST_ALLOW_WRITE", allowed.writable);
    AddListed("CLHARVEST_ALLOW_ENV", allowed.variables);
    for (auto* paths : {&allowed.readable, &allowed.writable}) {
      for (std::string& path : *paths) {
        std::error_code error;
        const std::string found = std::filesystem::canonical(path, error);
        if (error)
          throw UsageError(
              fmt::format("cannot allow {}: {}", path, error.message()));
        path = found;
      }
    }
  });
}

void ServeFlags(const Flags& flags, Options& options) {
  flags.One(
      "--listen", "HOST:PORT",
      "The address (default: " + options.listen + "); port 0 picks a free one",
      [&](const auto& text) { options.listen = text; });
  flags.Path("--tls-cert", "FILE",
             "The server's certificate chain, in PEM form",
             options.certificate_file);
  flags.Path("--tls-key", "FILE", "Its private key", options.key_file);
  flags.Path("--tokens", "FILE",
             "Lines of 'read-only TOKEN' or 'read-write TOKEN'; "
             "$CLHARVEST_READ_TOKEN and $CLHARVEST_WRITE_TOKEN add one each",
             options.tokens_file);
  flags.Switch("--insecure",
               "Allow an address other than loopback without TLS and tokens",
               [&] { options.insecure = true; });
  flags.Switch("--weak-confinement",
               "Allow one although this kernel lacks Landlock or seccomp",
               [&] { options.weak_confinement = true; });
  BrokerFlags(flags, options, false);
  flags.Switch("--log-rpc", "Print each call with its status and duration",
               [&] { options.log_rpc = true; });
  flags.Switch("--until-stdin-closes",
               "Stop when stdin ends, as a program's private server should",
               [&] { options.until_stdin_closes = true; });
  WorkersFlag(flags, options);
}

void FleetWorkerFlags(const Flags& flags, Options& options) {
  BrokerFlags(flags, options, true);
  DeviceFlag(flags, options);
  flags.One("--hostname", "NAME",
            "What to call this machine (default: its own name)",
            [&](const auto& name) { options.hostname = name; });
  flags.Switch("--weak-confinement",
               "Take tasks although this kernel lacks Landlock or seccomp",
               [&] { options.weak_confinement = true; });
  WorkersFlag(flags, options);
}

}  // namespace clharvest
