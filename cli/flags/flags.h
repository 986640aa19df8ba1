#pragma once

#include "cli/commands/commands.h"
#include "cli/flags/flag_set.h"
#include "cli/options.h"

namespace clharvest {

struct CommandLine {
  // Null if there is nothing more to do: help or a usage error has been
  // printed.
  CliCommand command = nullptr;
  ExitCode exit_code = kDone;
  Options options;
};

CommandLine ParseCommandLine(int argc, const char* const* argv);

CommandOutline OutlineOfCommands();

}  // namespace clharvest
