#include <algorithm>
#include <array>
#include <map>

#include "base/io/scratch_folder.h"
#include "base/io/text_encoding.h"
#include "base/strings.h"
#include "cli/commands/add_sources.h"
#include "cli/flags/flag_groups.h"
#include "cli/output/cldrive_output.h"
#include "cli/output/terminal.h"
#include "model/program/program.h"

namespace clharvest {
namespace {

v1::DriveRequest CldriveRequest(const Options& options,
                                const CldriveOptions& own) {
  v1::DriveRequest request = options.drive;
  v1::DriveSettings& settings = *request.mutable_settings();
  settings.set_inputs(v1::INPUTS_CLDRIVE);
  settings.set_runs(std::max<int64_t>(own.runs, 1));
  // cldrive measures whenever it is run.
  settings.set_again(true);
  v1::DynamicParams& size = *settings.add_dynamic_params();
  size.set_global_size(own.gsize);
  size.set_local_size(own.lsize);
  return request;
}

// The place in --srcs of what was read from `path`, from `from` on.
size_t InstanceOf(const std::vector<std::string>& srcs, const std::string& path,
                  size_t from) {
  for (size_t i = from; i < srcs.size(); ++i) {
    if (ToValidUtf8(srcs[i]) == path) return i;
  }
  return from;
}

StatusOr<ExitCode> DriveLikeCldrive(const Invocation& call,
                                    const CldriveOptions& own) {
  const Options& options = call.options;
  const std::stop_token stop = call.signals.StopOnSignal();
  v1::DriveRequest request = CldriveRequest(options, own);
  // By instance, a kernel of its program.
  std::map<size_t, int64_t> programs;
  const auto note = [&](const v1::AddedProgram& program) {
    const size_t next = programs.empty() ? 0 : programs.rbegin()->first + 1;
    programs[InstanceOf(options.sources.paths, program.path(), next)] =
        program.kernels(0).id();
  };
  ASSIGN_OR_RETURN(const AddSummary summary,
                   AddSources(call, options.sources, {.stored = note}));
  if (!summary.Select(*request.mutable_selection())) return summary.exit_code;
  v1::JobStarted started;
  // By kernel id.
  std::multimap<int64_t, v1::Result> results;
  RETURN_IF_ERROR(call.client.Drive(
      request,
      [&](const v1::JobEvent& event) {
        if (event.has_started()) started = event.started();
        if (event.has_result())
          results.emplace(event.result().result().static_features_id(),
                          event.result().result());
      },
      stop));

  // A device may find kernels that the front end did not, so go by the source.
  std::multimap<std::string, const v1::Result*> by_source;
  for (const auto& [kernel, result] : results) {
    ASSIGN_OR_RETURN(const v1::GetKernelResponse stored,
                     call.client.GetKernel(kernel));
    by_source.emplace(ProgramDigest(stored.program()), &result);
  }
  std::vector<CldriveInstance> instances;
  for (const auto& [number, kernel] : programs) {
    ASSIGN_OR_RETURN(const v1::GetKernelResponse stored,
                     call.client.GetKernel(kernel));
    for (const v1::Device& device : started.devices()) {
      CldriveInstance& instance = instances.emplace_back(CldriveInstance{
          static_cast<int64_t>(number), device, stored.program().source()});
      for (auto [entry, end] =
               by_source.equal_range(ProgramDigest(stored.program()));
           entry != end; ++entry) {
        const v1::Result& result = *entry->second;
        if (result.recorded_opencl_env() != device.name()) continue;
        ASSIGN_OR_RETURN(instance.results.emplace_back(),
                         call.client.GetResult(result.id()));
        if (result.outcome() == v1::PASS) continue;
        Say(fmt::format("{}: {}: {}", result.path(),
                        v1::Outcome_Name(result.outcome()),
                        FirstErrorLine(result.detail())));
      }
    }
  }
  Print(FormatLikeCldrive(instances, own, options.sources.build_options));
  return summary.exit_code;
}

void CldriveFlags(const Flags& flags, Options& options, CldriveOptions& own) {
  v1::DriveSettings& settings = *options.drive.mutable_settings();
  flags.Paths("--srcs", "A.cl,B.cl", "The sources", options.sources.paths)
      .Commas();
  flags
      .Many("--envs", "A,B", "The devices (default: all but the simulator)",
            [&](const auto& name) { settings.add_devices(name); })
      .Commas();
  flags.One("--gsize", "N", "Work-items in all (default: 1024)",
            [&](const auto& text) {
              own.gsize = WholeNumber("--gsize", text, 1, INT32_MAX);
            });
  flags.One("--lsize", "N", "Work-items per group (default: 128)",
            [&](const auto& text) {
              own.lsize = WholeNumber("--lsize", text, 1, INT32_MAX);
            });
  flags.Number("--num_runs", "Timed runs (default: 30)", 0,
               [&](int64_t runs) { own.runs = runs; });
  flags.One("--cl_build_opt", "OPTIONS", "Options for the OpenCL compiler",
            [&](const auto& text) { options.sources.build_options = text; });
  flags.Switch("--clinfo", "List the devices' names",
               [&] { own.clinfo = true; });
  flags.One(
      "--output_format", "csv|pb|pbtxt", "What to print (default: csv)",
      [&](const std::string& name) {
        if (name != "csv" && name != "pb" && name != "pbtxt")
          throw UsageError("--output_format takes csv, pb or pbtxt, not '" +
                           name + "'");
        own.output_format = name;
      });
  flags.Duration(
      "--timeout", "For one kernel (default: 60)",
      [&](double seconds) { settings.set_timeout_seconds(seconds); });
  WorkersFlag(flags, options);
}

StatusOr<ExitCode> CldriveCommand(const Invocation& call,
                                  const CldriveOptions& own) {
  if (own.clinfo) {
    ASSIGN_OR_RETURN(const v1::ListDevicesResponse found,
                     call.client.ListDevices({}));
    for (const v1::Device& device : found.devices())
      Print(device.name() + "\n");
    return kDone;
  }
  if (call.options.sources.paths.empty())
    return InvalidArgument("cldrive needs --srcs, or --clinfo");
  if (call.options.database_given || !call.options.server.empty())
    return DriveLikeCldrive(call, own);
  ASSIGN_OR_RETURN(const ScratchFolder folder, ScratchFolder::Create());
  Options options = call.options;
  options.database = folder.path() / "cldrive.db";
  Client client(options);
  return DriveLikeCldrive({options, client, call.signals}, own);
}

}  // namespace

CliCommand DeclareCldrive(const Flags& flags, Options& options) {
  return WithOwnOptions(flags, options, CldriveFlags, CldriveCommand);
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
