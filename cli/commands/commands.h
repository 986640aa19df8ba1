// The commands. Each prints results to stdout and messages to stderr.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/status.h"
#include "cli/client.h"
#include "cli/flags/flag_set.h"
#include "cli/options.h"
#include "cli/signal_watch.h"

namespace clharvest {

// `capture` ends with any code that its application does.
enum ExitCode : int {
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

using CliCommand = std::function<StatusOr<ExitCode>(const Invocation&)>;

// Declares the flags of a command that has options of its own, and returns the
// command, which keeps those options alive.
template <typename Own>
CliCommand WithOwnOptions(const Flags& flags, Options& options,
                          void (*declare)(const Flags&, Options&, Own&),
                          StatusOr<ExitCode> (*run)(const Invocation&,
                                                    const Own&)) {
  const auto own = std::make_shared<Own>();
  declare(flags, options, *own);
  return [own, run](const Invocation& call) { return run(call, *own); };
}

// Each of these declares one command's flags, and returns the function that
// runs the command once they are parsed. `options` must outlive that function.
CliCommand DeclareAdd(const Flags& flags, Options& options);
CliCommand DeclareAlias(const Flags& flags, Options& options);
CliCommand DeclareBackup(const Flags& flags, Options& options);
CliCommand DeclareCapture(const Flags& flags, Options& options);
CliCommand DeclareCheck(const Flags& flags, Options& options);
CliCommand DeclareCldrive(const Flags& flags, Options& options);
CliCommand DeclareCompare(const Flags& flags, Options& options);
CliCommand DeclareCreateDataset(const Flags& flags, Options& options);
CliCommand DeclareDevices(const Flags& flags, Options& options);
CliCommand DeclareDrive(const Flags& flags, Options& options);
CliCommand DeclareExportDataset(const Flags& flags, Options& options);
CliCommand DeclareFeatures(const Flags& flags, Options& options);
CliCommand DeclareImport(const Flags& flags, Options& options);
CliCommand DeclareJobs(const Flags& flags, Options& options);
CliCommand DeclareListDatasets(const Flags& flags, Options& options);
CliCommand DeclareOutputs(const Flags& flags, Options& options);
CliCommand DeclareQuery(const Flags& flags, Options& options);
CliCommand DeclareRemove(const Flags& flags, Options& options);
CliCommand DeclareReport(const Flags& flags, Options& options);
CliCommand DeclareRepro(const Flags& flags, Options& options);
CliCommand DeclareRun(const Flags& flags, Options& options);
CliCommand DeclareSelfTest(const Flags& flags, Options& options);
CliCommand DeclareServe(const Flags& flags, Options& options);
CliCommand DeclareShow(const Flags& flags, Options& options);
CliCommand DeclareSql(const Flags& flags, Options& options);
CliCommand DeclareTune(const Flags& flags, Options& options);
CliCommand DeclareWorker(const Flags& flags, Options& options);

// Translates the arguments of `cldrive`, which follow the rules of gflags, into
// our own syntax.
std::vector<std::string> FromGflags(const std::vector<std::string>& words);

}  // namespace clharvest
