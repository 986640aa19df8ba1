#include "base/strings.h"
#include "cli/flags/flag_groups.h"
#include "cli/flags/flag_values.h"
#include "cli/output/terminal.h"
#include "model/launch/launch_size.h"

namespace clharvest {
namespace {

void SizeFlags(const Flags& flags, v1::DriveSettings& settings) {
  struct Given {
    std::vector<std::string> sizes, global, local;
  };
  const auto given = std::make_shared<Given>();
  flags.Paths(
      "--size", "G/L",
      "Work-items in all and per group, such as 1024/128 (the default), "
      "4096, 64x64/8x8, cgo17, or auto to fill the devices; repeats",
      given->sizes);
  flags.Paths("--gsize", "G", "Work-items in all", given->global);
  flags.Paths("--lsize", "L", "Work-items per group", given->local);
  flags.Then([given, &settings] {
    for (auto* lists : {&given->sizes, &given->global, &given->local})
      *lists = OrUsageError(SplitSizeLists(*lists));
    for (const std::string& pair :
         OrUsageError(PairSizes(given->global, given->local)))
      given->sizes.push_back(pair);
    for (const std::string& text : given->sizes) {
      for (const v1::DynamicParams& size : OrUsageError(ParseSizes(text)))
        *settings.add_dynamic_params() = size;
    }
  });
}

void TimingFlags(const Flags& flags, v1::DriveSettings& settings) {
  flags.One("--runs", "N|auto",
            "Timed runs (default: 30), or as many as settle the median",
            [&](const std::string& text) {
              if (text == "auto") {
                settings.mutable_auto_runs();
              } else {
                settings.set_runs(WholeNumber("--runs", text, 1));
              }
            });
  const auto auto_runs = [&]() -> v1::AutoRuns& {
    if (!settings.has_auto_runs())
      throw UsageError("--tolerance and --time-budget need --runs auto");
    return *settings.mutable_auto_runs();
  };
  flags.Real("--tolerance",
             "For --runs auto: a share of the median (default: 0.05)",
             [=](double share) { auto_runs().set_tolerance(share); });
  flags.Duration(
      "--time-budget", "For --runs auto: for one launch (default: 1)",
      [=](double seconds) { auto_runs().set_budget_seconds(seconds); });
  flags.Switch("--time-all", "Also time kernels that fail the output checks",
               [&] { settings.set_time_all(true); });
}

void CampaignFlags(const Flags& flags, Options& options) {
  v1::DriveSettings& settings = *options.drive.mutable_settings();
  v1::KernelSelection& selection = *options.drive.mutable_selection();
  flags.Switch("--unique",
               "Only one of the kernels that differ in nothing but comments, "
               "layout and names",
               [&] { selection.set_unique(true); });
  flags.Switch("--skip-after-timeout",
               "Leave a kernel's larger sizes pending once one has timed out",
               [&] { settings.set_skip_after_timeout(true); });
  flags.Switch("--single-builds", "Build every program alone, which is slower",
               [&] { settings.set_single_builds(true); });
  DetachFlag(flags, options);
  flags.One("--shard", "I/N",
            "Only share I of N of the programs, counting from 0",
            [&](const std::string& text) {
              const std::vector<std::string_view> parts = Split(text, '/');
              if (parts.size() != 2)
                throw UsageError("--shard takes I/N, such as 0/4");
              selection.set_shard_count(
                  WholeNumber("--shard's N", std::string(parts[1]), 1));
              selection.set_shard_index(
                  WholeNumber("--shard's I", std::string(parts[0]), 0,
                              selection.shard_count() - 1));
            });
}

}  // namespace

void DeviceFlag(const Flags& flags, Options& options) {
  flags.Many("--device", "SEL",
             "A full name, index, cpu, gpu, pocl, oclgrind or part of a name, "
             "with an optional @HOST; repeats",
             [&](const auto& text) {
               options.drive.mutable_settings()->add_devices(text);
             });
}

void DetachFlag(const Flags& flags, Options& options) {
  flags.Switch("--detach", "Print the job's id, and leave it to the --server",
               [&] { options.drive.set_detach(true); });
  flags.Then([&] {
    if (options.drive.detach() && options.server.empty())
      throw UsageError("--detach needs a --server to leave the job to");
  });
}

void WorkersFlag(const Flags& flags, Options& options) {
  flags.One("--workers", "N", "Programs prepared at once (default: cores)",
            [&](const std::string& text) {
              options.workers =
                  static_cast<int>(WholeNumber("--workers", text, 1, 1024));
              options.drive.mutable_settings()->set_workers(options.workers);
            });
}

Flag PathFlags(const Flags& flags, Options& options) {
  flags.Paths("-I", "FOLDER", "Look for headers here too",
              options.sources.include_folders);
  return flags.Paths("path", "PATH", "Files, folders, archives or -",
                     options.sources.paths);
}

void ProgramFlags(const Flags& flags, Options& options) {
  SourceOptions& sources = options.sources;
  flags.Many("-D", "NAME[=VALUE]", "Define a macro",
             [&](const auto& text) { sources.defines.push_back(text); });
  flags.Path("--prelude", "FILE", "A header to include before every source",
             sources.prelude);
  flags.Switch("--infer-macros",
               "Guess the macros that a source lacks, if it does not parse",
               [&] { sources.infer_macros = true; });
}

Flag SourceFlags(const Flags& flags, Options& options) {
  SourceOptions& sources = options.sources;
  const Flag paths = PathFlags(flags, options);
  flags.One("--origin", "NAME", "The corpus's name (default: local)",
            [&](const auto& text) { sources.origin = text; });
  const auto sets = std::make_shared<int>(0);
  flags.Many("--build-options", "OPTIONS", "Options for the OpenCL compiler",
             [&sources, sets](const auto& text) {
               sources.build_options += " " + text;
               ++*sets;
             });
  flags.Then([&sources, sets] {
    if (*sets > 1)
      Say(
          fmt::format("note: the {} --build-options are joined into one set, "
                      "'{}'. To try them apart, use `compare` or `tune`.",
                      *sets, Trim(sources.build_options)));
  });
  ProgramFlags(flags, options);
  return paths;
}

void KernelFlags(const Flags& flags, Options& options) {
  flags.Many("--origin", "NAME", "Only this origin; repeats",
             [&](const auto& text) {
               options.drive.mutable_selection()->add_origins(text);
             });
  KernelFlag(flags, options);
}

void KernelFlag(const Flags& flags, Options& options) {
  v1::KernelSelection& selection = *options.drive.mutable_selection();
  flags.Many("--kernel", "ID|NAME", "Only this kernel; repeats",
             [&](const std::string& text) {
               if (const std::optional<int64_t> id = ParseInteger(text)) {
                 selection.add_kernel_ids(*id);
               } else {
                 selection.add_kernel_names(text);
               }
             });
}

void SelectionFlags(const Flags& flags, Options& options) {
  KernelFlags(flags, options);
  flags.Number("--sample", "Only N kernels, chosen by --seed", 0,
               [&](int64_t count) {
                 options.drive.mutable_selection()->set_sample(count);
               });
  flags.Switch("--dry-run", "Count the work, and do none",
               [&] { options.drive.set_dry_run(true); });
}

void LaunchFlags(const Flags& flags, Options& options) {
  v1::DriveSettings& settings = *options.drive.mutable_settings();
  DeviceFlag(flags, options);
  SizeFlags(flags, settings);
  flags.Path("--launch", "FILE", "JSON that fixes any part of the launch",
             options.launch_file);
  flags.One(
      "--inputs", "auto|cldrive|captured",
      "Planned launches (the default), cldrive's fixed rule, or those that an "
      "application made",
      [&](const std::string& name) {
        v1::Inputs inputs = v1::INPUTS_UNSPECIFIED;
        v1::Inputs_Parse("INPUTS_" + Uppercase(name), &inputs);
        if (inputs == v1::INPUTS_UNSPECIFIED)
          throw UsageError("--inputs takes auto, cldrive or captured, not '" +
                           name + "'");
        settings.set_inputs(inputs);
      });
  flags.One("--timing", "transfers|hot|cold",
            "Time each run with its transfers (the default), or on the device "
            "with warm or evicted caches",
            [&](const std::string& name) {
              settings.set_timing(OrUsageError(ParseTiming(name)));
            });
  flags.Switch("--pinned", "Transfer from pinned host memory, not pageable",
               [&] { settings.set_pinned(true); });
  flags.Number("--seed", "The seed of random inputs (default: 0)", 0,
               [&](int64_t seed) {
                 settings.set_seed(seed);
                 options.seed_given = true;
               });
  flags.Duration(
      "--timeout", "For one kernel at one size (default: 60)",
      [&](double seconds) { settings.set_timeout_seconds(seconds); });
  flags.Duration(
      "--build-timeout", "For one build (default: 60)",
      [&](double seconds) { settings.set_build_timeout_seconds(seconds); });
  WorkersFlag(flags, options);
}

void DriveFlags(const Flags& flags, Options& options) {
  v1::DriveSettings& settings = *options.drive.mutable_settings();
  LaunchFlags(flags, options);
  flags.Path("--hints", "FILE",
             "JSON rules for arguments, by their names and types",
             options.hints_file);
  TimingFlags(flags, settings);
  CampaignFlags(flags, options);
  flags.Switch("--again", "Add a new attempt even where there is a result",
               [&] { settings.set_again(true); });
  flags.Switch("--replan",
               "Plan anew and add attempts, in place of the stored plans",
               [&] { settings.set_replan(true); });
  flags
      .Many("--retry", "OUTCOME",
            "Add a new attempt where this was the outcome",
            [&](const auto& name) {
              settings.add_retry(OrUsageError(ParseOutcome(name)));
            })
      .Commas();
  flags
      .Many("--fail-on", "OUTCOME", "Exit with 1 if a result has this outcome",
            [&](const auto& name) {
              options.fail_on.push_back(OrUsageError(ParseOutcome(name)));
            })
      .Commas();
}

void ToleranceFlags(const Flags& flags, v1::Tolerance& tolerance) {
  flags.Real("--rtol",
             "How far floats may differ, as a share of the value (default: "
             "1e-4 for float)",
             [&](double share) { tolerance.set_rtol(share); });
  flags.Real("--atol",
             "What is allowed on top (default: it follows the output and its "
             "rounding)",
             [&](double amount) { tolerance.set_atol(amount); });
}

}  // namespace clharvest
