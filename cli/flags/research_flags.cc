#include <algorithm>
#include <array>
#include <map>

#include "base/strings.h"
#include "cli/flags/flag_groups.h"

namespace clharvest {
namespace {

void ToleranceFlags(const Flags& flags, v1::Tolerance& tolerance) {
  flags.Real("--rtol",
             "How far floats may differ, as a share of the value (default: "
             "1e-4 for float)",
             [&](double share) { tolerance.set_rtol(share); });
  flags.Real("--atol",
             "What is allowed on top (default: rtol times the size of the "
             "output's smaller values)",
             [&](double amount) { tolerance.set_atol(amount); });
}

}  // namespace

void CreateDatasetFlags(const Flags& flags, Options& options) {
  v1::CreateDatasetRequest& request = options.create_dataset;
  flags
      .One("name", "NAME", "The set's name",
           [&](const auto& text) { request.set_name(text); })
      .Required();
  flags
      .One("--cpu", "SEL",
           "The device that stands as the CPU, among those with results",
           [&](const auto& text) { request.set_cpu(text); })
      .Required();
  flags
      .One("--gpu", "SEL", "The one that stands as the GPU",
           [&](const auto& text) { request.set_gpu(text); })
      .Required();
  flags.Number("--min-runs",
               "The runs that a result needs unless it converged (default: 30)",
               1, [&](int64_t runs) { request.set_min_runs(runs); });
  KernelFlags(flags, options);
  flags.Switch("--unique", "Only one of the kernels that share a hash",
               [&] { options.drive.mutable_selection()->set_unique(true); });
  flags.Switch("--keep-races", "Also take results that have a data race",
               [&] { request.set_keep_races(true); });
  flags.Switch("--replace", "Take the place of a set of that name",
               [&] { request.set_replace(true); });
}

void ExportDatasetFlags(const Flags& flags, Options& options) {
  v1::ExportDatasetRequest& request = options.export_dataset;
  flags
      .One("name", "NAME", "The set's name",
           [&](const auto& text) { request.set_name(text); })
      .Required();
  flags.One(
      "--folds", "N", "Add a column that assigns each row to one of N folds",
      [&](const auto& text) {
        request.set_folds(
            static_cast<int32_t>(WholeNumber("--folds", text, 2, INT32_MAX)));
      });
  flags.One("--group-by", "kernel|origin",
            "Whose rows a fold keeps together (default: kernel)",
            [&](const std::string& name) {
              v1::ExportDatasetRequest::Grouping grouping{};
              if (!v1::ExportDatasetRequest::Grouping_Parse(Uppercase(name),
                                                            &grouping) ||
                  request.folds() == 0) {
                throw UsageError(
                    "--group-by takes kernel or origin, and needs --folds");
              }
              request.set_group_by(grouping);
            });
  flags.Number("--seed", "Chooses among the ways to assign folds (default: 0)",
               0, [&](int64_t seed) { request.set_seed(seed); });
  flags.Switch("--src", "Add each kernel's source",
               [&] { request.set_with_source(true); });
}

void CompareFlags(const Flags& flags, Options& options) {
  v1::CompareRequest& request = options.compare;
  PathFlags(flags, options);
  ProgramFlags(flags, options);
  flags.Many("--build-options", "OPTIONS",
             "Given twice: the two sets to compare, in place of two devices",
             [&](const auto& text) { request.add_build_options(text); });
  KernelFlags(flags, options);
  LaunchFlags(flags, options);
  flags.Number("--runs", "Timed runs (default: 30)", 1, [&](int64_t runs) {
    options.drive.mutable_settings()->set_runs(runs);
  });
  ToleranceFlags(flags, *request.mutable_tolerance());
  flags.Real("--noise", "The share by which times must differ (default: 0.25)",
             [&](double share) { request.set_noise(share); });
  flags.Switch("--differences",
               "Print only launches whose outcome or output differs, or may",
               [&] { options.only_differences = true; });
  flags.Switch("--fail-on-difference",
               "Exit with 1 if an outcome or output differs",
               [&] { options.strict = true; });
}

void ReportFlags(const Flags& flags, Options& options) {
  flags.Path("-o,--output", "FILE", "The HTML file to write", options.output)
      .Required();
  flags.Many("--origin", "NAME", "Only this origin; repeats",
             [&](const auto& text) {
               options.drive.mutable_selection()->add_origins(text);
             });
}

void CheckFlags(const Flags& flags, Options& options) {
  v1::CheckRequest& request = options.check;
  flags
      .Path("--reference", "FILE", "The kernel that is right",
            options.reference)
      .Required();
  SourceFlags(flags, options);
  LaunchFlags(flags, options);
  flags.Path(
      "--candidate-launch", "FILE",
      "JSON with the candidates' own kernel name, shapes and local buffers",
      options.candidate_launch_file);
  flags.One("--seeds", "N", "How many seeds to try (default: 3)",
            [&](const auto& text) {
              request.set_seeds(static_cast<int32_t>(
                  WholeNumber("--seeds", text, 1, INT32_MAX)));
            });
  flags.Number(
      "--runs", "Pairs of timed runs (default: 30)", 1,
      [&](int64_t runs) { options.drive.mutable_settings()->set_runs(runs); });
  ToleranceFlags(flags, *request.mutable_tolerance());
  flags
      .Many("--outputs", "A,B",
            "The reference's arguments to compare (default: every buffer)",
            [&](const auto& name) { request.add_outputs(name); })
      .Commas();
  flags.Switch("--fail-unless-match",
               "Exit with 1 unless every candidate matches",
               [&] { options.strict = true; });
  DetachFlag(flags, options);
  flags.Then([&] {
    if (options.strict && options.drive.detach())
      throw UsageError("--fail-unless-match cannot wait for a detached job");
  });
}

void CldriveFlags(const Flags& flags, Options& options) {
  v1::DriveSettings& settings = *options.drive.mutable_settings();
  CldriveOptions& cldrive = options.cldrive;
  flags.Paths("--srcs", "A.cl,B.cl", "The sources", options.sources.paths)
      .Commas();
  flags
      .Many("--envs", "A,B", "The devices (default: all but the simulator)",
            [&](const auto& name) { settings.add_devices(name); })
      .Commas();
  flags.One("--gsize", "N", "Work-items in all (default: 1024)",
            [&](const auto& text) {
              cldrive.gsize = WholeNumber("--gsize", text, 1, INT32_MAX);
            });
  flags.One("--lsize", "N", "Work-items per group (default: 128)",
            [&](const auto& text) {
              cldrive.lsize = WholeNumber("--lsize", text, 1, INT32_MAX);
            });
  flags.Number("--num_runs", "Timed runs (default: 30)", 0,
               [&](int64_t runs) { cldrive.runs = runs; });
  flags.One("--cl_build_opt", "OPTIONS", "Options for the OpenCL compiler",
            [&](const auto& text) { options.sources.build_options = text; });
  flags.Switch("--clinfo", "List the devices' names",
               [&] { cldrive.clinfo = true; });
  flags.One(
      "--output_format", "csv|pb|pbtxt", "What to print (default: csv)",
      [&](const std::string& name) {
        if (name != "csv" && name != "pb" && name != "pbtxt")
          throw UsageError("--output_format takes csv, pb or pbtxt, not '" +
                           name + "'");
        cldrive.output_format = name;
      });
  flags.Duration(
      "--timeout", "For one kernel (default: 60)",
      [&](double seconds) { settings.set_timeout_seconds(seconds); });
  WorkersFlag(flags, options);
}

std::vector<std::string> FromGflags(const std::vector<std::string>& words) {
  constexpr std::array kTakeValues = {
      "srcs",     "envs",         "gsize",        "lsize",
      "num_runs", "cl_build_opt", "output_format"};
  std::vector<std::string> ours;
  // The last value of a flag counts.
  std::map<std::string, std::string> values;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const size_t start = word.starts_with("--") ? 2 : 1;
    const size_t equals = word.find('=');
    const std::string name =
        word.starts_with('-') ? word.substr(start, equals - start) : "";
    const bool has_value = equals != std::string::npos;
    if (name == "clinfo" || name == "noclinfo") {
      values["clinfo"] = has_value          ? word.substr(equals + 1)
                         : name == "clinfo" ? "true"
                                            : "false";
    } else if (std::ranges::count(kTakeValues, name) > 0 &&
               (has_value || i + 1 < words.size())) {
      values[name] = has_value ? word.substr(equals + 1) : words[++i];
    } else {
      ours.push_back(word == "-help" ? "--help" : word);
    }
  }
  for (const auto& [name, value] : values) {
    if (!value.empty()) ours.push_back(fmt::format("--{}={}", name, value));
  }
  return ours;
}

}  // namespace clharvest
