// The commands. Each prints results to stdout and messages to stderr.
#pragma once

#include <functional>
#include <string>

#include "base/status.h"
#include "cli/client.h"
#include "cli/options.h"
#include "cli/signal_watch.h"

namespace clharvest {

enum ExitCode {
  kDone = 0,
  kFailed = 1,
  kWrongUsage = 2,
  kSomeRejected = 3,
};

struct Invocation {
  const Options& options;
  Client& client;
  SignalWatch& signals;
};

using CliCommand = StatusOr<ExitCode> (*)(const Invocation&);

StatusOr<ExitCode> AddCommand(const Invocation& call);
StatusOr<ExitCode> AliasCommand(const Invocation& call);
StatusOr<ExitCode> BackupCommand(const Invocation& call);
StatusOr<ExitCode> CheckCommand(const Invocation& call);
StatusOr<ExitCode> CldriveCommand(const Invocation& call);
StatusOr<ExitCode> CompareCommand(const Invocation& call);
StatusOr<ExitCode> CreateDatasetCommand(const Invocation& call);
StatusOr<ExitCode> DevicesCommand(const Invocation& call);
StatusOr<ExitCode> DriveCommand(const Invocation& call);
StatusOr<ExitCode> ExportDatasetCommand(const Invocation& call);
StatusOr<ExitCode> FeaturesCommand(const Invocation& call);
StatusOr<ExitCode> ImportCommand(const Invocation& call);
StatusOr<ExitCode> JobsCommand(const Invocation& call);
StatusOr<ExitCode> ListDatasetsCommand(const Invocation& call);
StatusOr<ExitCode> QueryCommand(const Invocation& call);
StatusOr<ExitCode> RemoveCommand(const Invocation& call);
StatusOr<ExitCode> ReportCommand(const Invocation& call);
StatusOr<ExitCode> ReproCommand(const Invocation& call);
StatusOr<ExitCode> RunCommand(const Invocation& call);
StatusOr<ExitCode> ServeCommand(const Invocation& call);
StatusOr<ExitCode> ShowCommand(const Invocation& call);
StatusOr<ExitCode> SqlCommand(const Invocation& call);
StatusOr<ExitCode> WorkerCommand(const Invocation& call);

}  // namespace clharvest
