#include <filesystem>

#include "base/strings.h"
#include "cli/flags/flag_groups.h"
#include "cli/secrets.h"

namespace clharvest {
namespace {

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

}  // namespace clharvest
