#include "cli/flags.h"

#include <cstdlib>
#include <map>

#include "base/launch_size.h"
#include "base/parallel_for.h"
#include "base/strings.h"
#include "base/text_encoding.h"
#include "base/version.h"
#include "cli/flag_set.h"
#include "cli/flag_values.h"
#include "cli/terminal.h"

namespace clharvest {
namespace {

class Parser {
 public:
  Parser() {
    app_.require_subcommand(0, 1);
    app_.fallthrough();
    app_.set_version_flag("--version", "clharvest " + Version());
    const char* database = std::getenv("CLHARVEST_DB");
    options_.database =
        database == nullptr || *database == '\0' ? "clharvest.db" : database;
    options_.workers = AvailableCores();
    CommonFlags();

    DeviceFlag(
        Command("devices", "List devices and their limits", DevicesCommand));
    const Flags add =
        Command("add", "Store kernels with their static features", AddCommand);
    SourceFlags(add);
    WorkersFlag(add);
    const Flags drive = Command(
        "drive", "Run the stored kernels that lack a result", DriveCommand);
    SelectionFlags(drive);
    DriveFlags(drive);
    const Flags run = Command(
        "run", "Add kernels, drive them and print their results", RunCommand);
    SourceFlags(run);
    DriveFlags(run);
    JobsFlags(Command("jobs",
                      "List, follow or cancel the jobs that drive kernels",
                      JobsCommand));
    ImportFlags(
        Command("import",
                "Load results of libcecl, cldrive, DevMap or another database",
                ImportCommand));
    AliasFlags(Command(
        "alias", "Say that two names stand for one device, or list such names",
        AliasCommand));
    QueryFlags(Command("query", "Read a table, with filters", QueryCommand));
    Command("sql", "Run one read-only SQL statement", SqlCommand)
        ->add_option("statement", words_, "The statement")
        ->required();
    ShowFlags(Command("show", "Explain one result or kernel", ShowCommand));
    ReproFlags(Command("repro",
                       "Write the files that repeat one result's launch",
                       ReproCommand));
    RemoveFlags(Command("remove", "Delete stored rows", RemoveCommand));
    ServeFlags(Command("serve", "Serve the gRPC API", ServeCommand));
  }

  CommandLine Parse(int argc, const char* const* argv) {
    try {
      app_.parse(argc, argv);
      if (app_.get_subcommands().empty()) {
        Say(app_.help());
        return {nullptr, kWrongUsage};
      }
      Finish();
    } catch (const CLI::Success& request) {
      app_.exit(request);
      return {nullptr, kDone};
    } catch (const CLI::ParseError& error) {
      Say(fmt::format("clharvest: {}\nSee --help.", error.what()));
      return {nullptr, kWrongUsage};
    }
    return {commands_.at(app_.get_subcommands().front()), kDone, options_};
  }

 private:
  Flags Command(const std::string& name, const std::string& help,
                CliCommand command) {
    CLI::App* subcommand = app_.add_subcommand(name, help);
    subcommand->footer(
        "Every command also takes --db, --server, --format and --set-limit; "
        "see `clharvest --help`.");
    commands_[subcommand] = command;
    return Flags(subcommand);
  }

  void CommonFlags() {
    const Flags flags(&app_);
    CLI::Option* database =
        app_.add_option("--db", options_.database,
                        "The database (default: $CLHARVEST_DB, then "
                        "clharvest.db)")
            ->type_name("FILE");
    app_.add_option("--server", options_.server, "Use a running server instead")
        ->type_name("HOST:PORT")
        ->excludes(database);
    flags.One("--format", "table|csv|jsonl", "How to print rows",
              [this](const std::string& name) {
                if (name != "table" && name != "csv" && name != "jsonl") {
                  throw CLI::ValidationError(
                      "--format takes table, csv or jsonl, not '" + name + "'");
                }
                options_.format = name == "table" ? Format::kTable
                                  : name == "csv" ? Format::kCsv
                                                  : Format::kJsonLines;
                options_.format_given = true;
              });
    flags.Many("--set-limit", "NAME=VALUE",
               "Change one of this process's limits: " + LimitNames(),
               [this](const std::string& text) {
                 const Status status = SetLimit(options_.limits, text);
                 if (!status.ok())
                   throw CLI::ValidationError(MessageOf(status));
               });
  }

  void WorkersFlag(const Flags& flags) {
    flags.One("--workers", "N", "Programs prepared at once (default: cores)",
              [this](const std::string& text) {
                options_.workers =
                    static_cast<int>(WholeNumber("--workers", text, 1, 1024));
                settings().set_workers(options_.workers);
              });
  }

  void DeviceFlag(const Flags& flags) {
    flags.Many(
        "--device", "SEL",
        "A full name, index, cpu, gpu, pocl, oclgrind or part of a name, "
        "with an optional @HOST; repeats",
        [this](const auto& text) { settings().add_devices(text); });
  }

  void PathFlags(const Flags& flags) {
    SourceOptions& sources = options_.sources;
    flags->add_option("path", sources.paths, "Files, folders, archives or -")
        ->type_name("PATH")
        ->required();
    flags
        ->add_option("-I", sources.include_folders, "Look for headers here too")
        ->type_name("FOLDER")
        ->allow_extra_args(false);
  }

  void SourceFlags(const Flags& flags) {
    SourceOptions& sources = options_.sources;
    PathFlags(flags);
    flags.One("--origin", "NAME", "The corpus's name (default: local)",
              [&](const auto& text) { sources.origin = text; });
    flags.Many("--build-options", "OPTIONS", "Options for the OpenCL compiler",
               [&](const auto& text) { sources.build_options += " " + text; });
    flags.Many("-D", "NAME[=VALUE]", "Define a macro",
               [&](const auto& text) { sources.defines.push_back(text); });
  }

  void SelectionFlags(const Flags& flags) {
    v1::KernelSelection& selection = *options_.drive.mutable_selection();
    flags.Many("--origin", "NAME", "Only this origin; repeats",
               [&](const auto& text) { selection.add_origins(text); });
    flags.Many("--kernel", "ID|NAME", "Only this kernel; repeats",
               [&](const std::string& text) {
                 if (const std::optional<int64_t> id = ParseInteger(text)) {
                   selection.add_kernel_ids(*id);
                 } else {
                   selection.add_kernel_names(text);
                 }
               });
    flags.Number("--sample", "Only N kernels, chosen by --seed", 0,
                 [&](int64_t count) { selection.set_sample(count); });
    flags->add_flag_callback(
        "--dry-run", [this] { options_.drive.set_dry_run(true); },
        "Count the work, and do none");
  }

  void TimingFlags(const Flags& flags) {
    flags.One("--runs", "N|auto",
              "Timed runs (default: 30), or as many as settle the median",
              [this](const std::string& text) {
                auto_runs_ = text == "auto";
                if (auto_runs_) settings().mutable_auto_runs();
                if (!auto_runs_)
                  settings().set_runs(WholeNumber("--runs", text, 1));
              });
    flags.One("--tolerance", "SHARE",
              "For --runs auto: of the median (default: 0.05)",
              [this](const std::string& text) {
                settings().mutable_auto_runs()->set_tolerance(
                    ParseReal(text).value_or(0));
              });
    flags.Duration("--time-budget",
                   "For --runs auto: for one launch (default: 1)",
                   [this](double s) {
                     settings().mutable_auto_runs()->set_budget_seconds(s);
                   });
    flags->add_flag_callback(
        "--time-all", [this] { settings().set_time_all(true); },
        "Also time kernels that fail the output checks");
  }

  void CampaignFlags(const Flags& flags) {
    flags->add_flag_callback(
        "--skip-after-timeout",
        [this] { settings().set_skip_after_timeout(true); },
        "Leave a kernel's larger sizes pending once one has timed out");
    flags->add_flag_callback(
        "--single-builds", [this] { settings().set_single_builds(true); },
        "Build every program alone, which is slower");
    flags->add_flag_callback(
        "--detach", [this] { options_.drive.set_detach(true); },
        "Print the job's id, and leave it to the --server");
    flags.One(
        "--shard", "I/N", "Only share I of N of the programs, counting from 0",
        [this](const std::string& text) {
          const std::vector<std::string_view> parts = Split(text, '/');
          if (parts.size() != 2)
            throw CLI::ValidationError("--shard takes I/N, such as 0/4");
          v1::KernelSelection& selection = *options_.drive.mutable_selection();
          selection.set_shard_count(
              WholeNumber("--shard's N", std::string(parts[1]), 1));
          selection.set_shard_index(WholeNumber("--shard's I",
                                                std::string(parts[0]), 0,
                                                selection.shard_count() - 1));
        });
  }

  void JobsFlags(const Flags& flags) {
    flags->add_option("action", job_action_, "What to do (default: list)")
        ->check(CLI::IsMember({"list", "follow", "cancel"}));
    flags.Number("id", "A job's id", 1, [this](int64_t id) { job_id_ = id; });
  }

  void DriveFlags(const Flags& flags) {
    DeviceFlag(flags);
    const auto into = [](std::vector<std::string>& list) {
      return [&list](const std::string& text) { list.push_back(text); };
    };
    flags
        .Many(
            "--size", "G/L",
            "Work-items in all and per group, such as 1024/128 (the default), "
            "4096, 64x64/8x8 or cgo17; repeats",
            into(sizes_))
        ->delimiter(',');
    flags.Many("--gsize", "G", "Work-items in all", into(global_sizes_))
        ->delimiter(',');
    flags.Many("--lsize", "L", "Work-items per group", into(local_sizes_))
        ->delimiter(',');
    TimingFlags(flags);
    flags.One("--launch", "FILE", "JSON that fixes any part of the launch",
              [this](const auto& path) { options_.launch_file = path; });
    flags.One("--inputs", "auto|cldrive",
              "Planned launches (the default), or cldrive's fixed rule",
              [this](const std::string& name) {
                v1::Inputs inputs = v1::INPUTS_UNSPECIFIED;
                v1::Inputs_Parse("INPUTS_" + Uppercase(name), &inputs);
                if (inputs == v1::INPUTS_UNSPECIFIED) {
                  throw CLI::ValidationError(
                      "--inputs takes auto or cldrive, not '" + name + "'");
                }
                settings().set_inputs(inputs);
              });
    flags.Number("--seed", "The seed of random inputs (default: 0)", 0,
                 [this](int64_t seed) {
                   settings().set_seed(seed);
                   options_.seed_given = true;
                 });
    flags.Duration("--timeout", "For one kernel at one size (default: 60)",
                   [this](double s) { settings().set_timeout_seconds(s); });
    flags.Duration(
        "--build-timeout", "For one build (default: 60)",
        [this](double s) { settings().set_build_timeout_seconds(s); });
    WorkersFlag(flags);
    CampaignFlags(flags);
    flags->add_flag_callback(
        "--again", [this] { settings().set_again(true); },
        "Add a new attempt even where there is a result");
    flags
        .Many("--retry", "OUTCOME",
              "Add a new attempt where this was the outcome",
              [this](const auto& name) {
                settings().add_retry(OrUsageError(ParseOutcome(name)));
              })
        ->delimiter(',');
    flags
        .Many("--fail-on", "OUTCOME",
              "Exit with 1 if a result has this outcome",
              [this](const auto& name) {
                options_.fail_on.push_back(OrUsageError(ParseOutcome(name)));
              })
        ->delimiter(',');
  }

  void ImportFlags(const Flags& flags) {
    v1::ImportOptions& import = options_.import;
    PathFlags(flags);
    const auto text = [&](const char* name, const char* help, std::string* to) {
      flags.One(name, "NAME", help, [to](const auto& value) { *to = value; });
    };
    text("--opencl-env", "The device, if a file gives no five-part name",
         import.mutable_opencl_env());
    text("--hostname", "The machine, if a file names none",
         import.mutable_hostname());
    text("--origin", "The kernels' origin, if a file gives none",
         import.mutable_origin());
    text("--expect-device-type", "Reject files from another type of device",
         import.mutable_expect_device_type());
    text("--expect-device-name", "Reject files from another device",
         import.mutable_expect_device_name());
    text("--name", "A DevMap table's set (default: the file's name)",
         import.mutable_name());
    flags
        ->add_option("--srcs", options_.srcs,
                     "The sources of a cldrive CSV, in cldrive's order")
        ->type_name("A.cl,B.cl")
        ->delimiter(',')
        ->allow_extra_args(false);
    flags->add_flag_callback(
        "--dry-run", [&] { import.set_dry_run(true); },
        "Print the summary, and write nothing");
  }

  void AliasFlags(const Flags& flags) {
    v1::SetDeviceAliasRequest& alias = options_.alias;
    flags.One("alias", "ALIAS", "The name that results were stored under",
              [&](const auto& text) { alias.set_alias(text); });
    flags.One("name", "NAME", "The name to show instead",
              [&](const auto& text) { alias.set_name(text); });
    flags->add_flag("--remove", options_.remove_alias, "Remove ALIAS");
  }

  void QueryFlags(const Flags& flags) {
    v1::QueryRequest& query = options_.query;
    flags
        .One("table", "TABLE",
             "static_features (or kernels), dynamic_features, results, "
             "attempts, samples, cpu_gpu_mapping_set, headers, jobs, imports, "
             "import_problems or device_aliases",
             [&](const auto& name) { query.set_table(name); })
        ->required();
    flags.Many("--where", "CONDITION",
               "Such as gsize>=1024, path~sort or detail!=NULL; repeats",
               [&](const auto& text) {
                 *query.add_filters() = OrUsageError(ParseFilter(text));
               });
    flags.Many("--origin", "NAME", "Only this origin; repeats",
               [this](const auto& text) { AnyOf("origin", text); });
    flags.Many("--kernel", "ID|NAME", "Only this kernel; repeats",
               [&](const std::string& text) { kernels_.push_back(text); });
    flags.Many("--device", "TEXT",
               "Only devices with this in their name, or pocl; repeats",
               [this](const std::string& text) {
                 AnyOf("opencl_env", DeviceNamePart(text),
                       v1::Filter::CONTAINS);
               });
    flags
        .Many("--outcome", "OUTCOME", "Only this outcome; repeats",
              [this](const auto& name) {
                AnyOf("outcome",
                      v1::Outcome_Name(OrUsageError(ParseOutcome(name))));
              })
        ->delimiter(',');
    flags
        .Many("--columns", "A,B", "The columns to print",
              [&](const auto& name) { query.add_columns(name); })
        ->delimiter(',');
    flags
        .Many("--order-by", "COLUMN[:desc]", "The sort order; repeats",
              [&](const auto& text) {
                *query.add_order_by() = OrUsageError(ParseOrder(text));
              })
        ->delimiter(',');
    flags.Number("--limit", "The most rows to print", 0,
                 [&](int64_t rows) { query.set_limit(rows); });
  }

  void ShowFlags(const Flags& flags) {
    flags.Number("result", "A result's id", 1,
                 [this](int64_t id) { options_.result_id = id; });
    flags.Number("--kernel", "A kernel's id", 1,
                 [this](int64_t id) { options_.kernel_id = id; });
  }

  void ReproFlags(const Flags& flags) {
    flags
        .Number("result", "A result's id", 1,
                [this](int64_t id) { options_.result_id = id; })
        ->required();
    flags.One("-o,--output", "DIR",
              "A new or empty folder (default: repro-RESULT)",
              [this](const auto& path) { options_.output = path; });
  }

  void RemoveFlags(const Flags& flags) {
    v1::RemoveRequest& remove = options_.remove;
    flags.One("--origin", "NAME", "This origin's kernels, with their results",
              [&](const auto& text) { remove.set_origin(text); });
    flags
        .Number("--job", "This job's results", 1,
                [&](int64_t id) { remove.set_job_id(id); })
        ->excludes("--origin");
    flags
        .Number("--import", "What this import added", 1,
                [&](int64_t id) { remove.set_import_id(id); })
        ->excludes("--origin", "--job");
    flags->add_flag_callback(
        "--dry-run", [&] { remove.set_dry_run(true); },
        "Say how much would go, and stop");
    flags->add_flag("-y,--yes", options_.yes, "Do not ask at a terminal");
  }

  void ServeFlags(const Flags& flags) {
    flags.One("--listen", "HOST:PORT",
              "The address (default: " + options_.listen +
                  "); port 0 picks a free one",
              [this](const auto& text) { options_.listen = text; });
    flags->add_flag("--insecure", options_.insecure,
                    "Allow an address other than loopback");
    flags->add_flag("--log-rpc", options_.log_rpc,
                    "Print each call with its status and duration");
    WorkersFlag(flags);
  }

  v1::DriveSettings& settings() { return *options_.drive.mutable_settings(); }

  void AnyOf(const std::string& column, const std::string& value,
             v1::Filter::Operator comparison = v1::Filter::EQUAL) {
    v1::Filter*& filter = alternatives_[column];
    if (filter == nullptr) filter = options_.query.add_filters();
    filter->set_column(column);
    filter->set_operator_(comparison);
    filter->add_values(value);
  }

  // What depends on more than one flag.
  void Finish() {
    if (settings().has_auto_runs() && !auto_runs_) {
      throw CLI::ValidationError(
          "--tolerance and --time-budget need --runs auto");
    }
    if (options_.drive.detach() && options_.server.empty()) {
      throw CLI::ValidationError(
          "--detach needs a --server to leave the job to");
    }
    if (job_id_.has_value() == (job_action_ == "list")) {
      throw CLI::ValidationError("jobs takes list, follow ID or cancel ID");
    }
    (job_action_ == "follow" ? options_.job_to_follow
                             : options_.job_to_cancel) = job_id_;
    for (const std::string& pair :
         OrUsageError(PairSizes(global_sizes_, local_sizes_))) {
      sizes_.push_back(pair);
    }
    for (const std::string& text : sizes_) {
      for (const v1::DynamicParams& size : OrUsageError(ParseSizes(text))) {
        *settings().add_dynamic_params() = size;
      }
    }
    const std::string& table = options_.query.table();
    const bool own_id = table == "static_features" || table == "kernels";
    for (const std::string& kernel : kernels_) {
      AnyOf(!ParseInteger(kernel) ? "kernel_name"
            : own_id              ? "id"
                                  : "static_features_id",
            kernel);
    }
    if (alternatives_.contains("kernel_name") &&
        alternatives_.contains(own_id ? "id" : "static_features_id")) {
      throw CLI::ValidationError("give --kernel either ids or names, not both");
    }
    options_.statement = ToValidUtf8(Join(words_, " "));
  }

  CLI::App app_{"Turns OpenCL kernels into data.", "clharvest"};
  std::map<const CLI::App*, CliCommand> commands_;
  Options options_;
  bool auto_runs_ = false;
  std::string job_action_ = "list";
  std::optional<int64_t> job_id_;
  std::vector<std::string> sizes_;
  std::vector<std::string> global_sizes_;
  std::vector<std::string> local_sizes_;
  std::vector<std::string> kernels_;
  std::vector<std::string> words_;
  std::map<std::string, v1::Filter*> alternatives_;
};

}  // namespace

CommandLine ParseCommandLine(int argc, const char* const* argv) {
  return Parser().Parse(argc, argv);
}

}  // namespace clharvest
