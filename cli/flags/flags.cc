#include "cli/flags/flags.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/threads/parallel_for.h"
#include "base/version.h"
#include "cli/flags/flag_groups.h"
#include "cli/output/terminal.h"

namespace clharvest {
namespace {

void CommonFlags(const Flags& flags, Options& options) {
  flags.Path("--db", "FILE",
             "The database (default: $CLHARVEST_DB, then clharvest.db)",
             options.database);
  flags
      .Path("--server", "HOST:PORT", "Use a running server instead",
            options.server)
      .Excludes("--db");
  flags.One("--format", "table|csv|jsonl", "How to print rows",
            [&](const std::string& name) {
              if (name != "table" && name != "csv" && name != "jsonl")
                throw UsageError("--format takes table, csv or jsonl, not '" +
                                 name + "'");
              options.format = name == "table" ? Format::kTable
                               : name == "csv" ? Format::kCsv
                                               : Format::kJsonLines;
              options.format_given = true;
            });
  flags.Many("--set-limit", "NAME=VALUE",
             "Change one of this process's limits: " + LimitNames(),
             [&](const std::string& text) {
               const Status status = SetLimit(options.limits, text);
               if (!status.ok()) throw UsageError(MessageOf(status));
             });
}

void DeclareCommands(const Flags& program, CommandLine& line) {
  const auto declare = [&](const Flags& parent, const char* name,
                           const char* help,
                           CliCommand (*own_flags)(const Flags&, Options&)) {
    Flags flags = parent.Command(name, help,
                                 "Every command also takes --db, --server, "
                                 "--format and more; see `clharvest --help`.");
    const CliCommand command = own_flags(flags, line.options);
    flags.Then([&line, command] { line.command = command; });
    return flags;
  };
  declare(program, "devices", "List devices and their limits", DeclareDevices);
  declare(program, "selftest",
          "Try devices with known kernels, and print a page for a bug report",
          DeclareSelfTest);
  declare(program, "add", "Store kernels with their static features",
          DeclareAdd);
  declare(program, "drive", "Run the stored kernels that lack a result",
          DeclareDrive);
  declare(program, "run", "Add kernels, drive them and print their results",
          DeclareRun);
  declare(program, "check",
          "Say whether candidates compute what a reference does, and how much "
          "faster",
          DeclareCheck);
  declare(program, "tune",
          "Find the fastest variant of a kernel that is right, over macros and "
          "work-groups",
          DeclareTune);
  declare(program, "capture",
          "Run an application, and store its kernels, their times and some of "
          "their data",
          DeclareCapture);
  declare(program, "jobs",
          "List, follow or cancel the jobs that drive, check or tune kernels",
          DeclareJobs);
  declare(program, "import",
          "Load results of libcecl, cldrive, DevMap or another database",
          DeclareImport);
  declare(program, "alias",
          "Say that two names stand for one device, or list such names",
          DeclareAlias);
  declare(program, "query", "Read a table, with filters", DeclareQuery);
  declare(program, "sql", "Run one read-only SQL statement", DeclareSql);
  declare(program, "features", "Compute a feature space and read it as a table",
          DeclareFeatures);
  const Flags dataset =
      declare(program, "dataset", "List, create or export data sets",
              DeclareListDatasets);
  declare(dataset, "list", "List the sets", DeclareListDatasets);
  declare(
      dataset, "create",
      "Make a set of run times, of best variants, or of two devices' results",
      DeclareCreateDataset);
  declare(dataset, "export", "Print a set's rows", DeclareExportDataset);
  declare(program, "compare",
          "Set two devices, or two sets of build options, side by side",
          DeclareCompare);
  declare(program, "report", "Write one HTML file that shows the results",
          DeclareReport);
  declare(program, "show", "Explain one result, kernel or verdict",
          DeclareShow);
  declare(program, "repro", "Write the files that repeat one result's launch",
          DeclareRepro);
  declare(program, "outputs",
          "Run one result's launch again, and save its buffers as .npy",
          DeclareOutputs);
  declare(program, "remove", "Delete stored rows", DeclareRemove);
  declare(program, "backup",
          "Copy the database safely, even while it is in use", DeclareBackup);
  declare(program, "serve", "Serve the gRPC API", DeclareServe);
  declare(program, "worker",
          "Run the tasks of a fleet on this machine's devices", DeclareWorker);
  declare(program, "cldrive", "Take cldrive's flags and print its CSV",
          DeclareCldrive);
}

Flags DeclareProgram(CommandLine& line) {
  Options& options = line.options;
  Flags program = Flags::Program("clharvest", "Turns OpenCL kernels into data.",
                                 "clharvest " + Version());
  CommonFlags(program, options);
  ConnectionFlags(program, options);
  AllowanceFlags(program, options);
  DeclareCommands(program, line);
  return program;
}

// A link named cldrive stands for that command.
std::vector<std::string> WordsOf(int argc, const char* const* argv,
                                 Options& options) {
  std::vector<std::string> words(argv + 1, argv + argc);
  if (std::filesystem::path(argv[0]).filename() == "cldrive")
    words.insert(words.begin(), "cldrive");
  // All but these take a value.
  const auto stands_alone = [](const std::string& word) {
    return word == "--tls" || word == "--unconfined" ||
           word.find('=') != std::string::npos;
  };
  size_t command = 0;
  while (command < words.size() && words[command].starts_with('-'))
    command += stands_alone(words[command]) ? 1U : 2U;
  // The parser would not leave an application's words as they are.
  const auto dashes = std::ranges::find(words, "--");
  if (command < words.size() && words[command] == "capture" &&
      dashes != words.end()) {
    options.application.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }
  return command < words.size() && words[command] == "cldrive"
             ? FromGflags(words)
             : words;
}

}  // namespace

CommandLine ParseCommandLine(int argc, const char* const* argv) {
  CommandLine line;
  Options& options = line.options;
  options.workers = AvailableCores();
  // No file has this name.
  const std::string unset(1, '\0');
  options.database = unset;
  const Flags program = DeclareProgram(line);
  try {
    if (!program.Parse(WordsOf(argc, argv, options))) return {nullptr, kDone};
  } catch (const UsageError& error) {
    Say(fmt::format("clharvest: {}\nSee --help.", error.what()));
    return {nullptr, kWrongUsage};
  }
  if (line.command == nullptr) {
    Say(program.Help());
    return {nullptr, kWrongUsage};
  }
  options.database_given = options.database != unset;
  if (!options.database_given) {
    const char* database = std::getenv("CLHARVEST_DB");
    options.database =
        database == nullptr || *database == '\0' ? "clharvest.db" : database;
  }
  return line;
}

CommandOutline OutlineOfCommands() {
  CommandLine line;
  return DeclareProgram(line).Outline();
}

}  // namespace clharvest
