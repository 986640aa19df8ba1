#include <csignal>
#include <cstdio>

#include "cli/commands/commands.h"
#include "cli/flags/flags.h"
#include "cli/output/terminal.h"

namespace clharvest {
namespace {

int Main(int argc, const char* const* argv) {
  // A file that may not grow is then an error that names it.
  std::signal(SIGXFSZ, SIG_IGN);
  SignalWatch signals;
  const CommandLine line = ParseCommandLine(argc, argv);
  if (line.command == nullptr) return line.exit_code;
  Client client(line.options);
  StatusOr<ExitCode> code = line.command({line.options, client, signals});
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    code = Unavailable("cannot write to stdout");
  }
  if (code.ok()) return *code;
  if (absl::IsCancelled(code.status()) && signals.caught() != 0) {
    Say("clharvest: interrupted; the same command carries on from here");
    return 128 + signals.caught();
  }
  Say("clharvest: " + MessageOf(code.status()));
  return absl::IsInvalidArgument(code.status()) ? kWrongUsage : kFailed;
}

}  // namespace
}  // namespace clharvest

int main(int argc, char** argv) {
  try {
    return clharvest::Main(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "clharvest: %s\n", error.what());
    return clharvest::kFailed;
  }
}
