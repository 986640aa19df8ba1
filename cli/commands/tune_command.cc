#include "base/strings.h"
#include "cli/commands/add_sources.h"
#include "cli/flags/flag_groups.h"
#include "cli/flags/judging_flags.h"
#include "cli/output/job_watcher.h"
#include "cli/output/output_path.h"
#include "cli/output/terminal.h"
#include "cli/output/tuning_watcher.h"
#include "model/launch/launch_data.h"
#include "model/sources/launch_files.h"
#include "model/tuning/search_space.h"

namespace clharvest {
namespace {

struct TuneOptions {
  JudgingOptions judging;
  v1::TuneRequest tune;
  std::vector<std::string> range;
  std::string variant_launch_file;
  std::string t4_file;
};

void AddParameter(const std::string& text, v1::TuneRequest& request) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos)
    throw UsageError("--param takes NAME=A,B, such as TILE=8,16, not '" + text +
                     "'");
  v1::TuneRequest::Parameter& parameter = *request.add_parameters();
  parameter.set_name(std::string(Trim(text.substr(0, equals))));
  for (const std::string& value : SplitExpressions(text.substr(equals + 1)))
    parameter.add_values(value);
}

void CheckTuneUsage(const Options& options, const TuneOptions& own) {
  const SourceOptions& sources = options.sources;
  const v1::KernelSelection& selection = options.drive.selection();
  const bool has_result = own.judging.terms.reference_result_id() != 0;
  if (has_result && !own.judging.reference.empty())
    throw UsageError("tune takes only one of --reference and --from");
  if (!own.t4_file.empty() && options.drive.detach())
    throw UsageError(
        "--t4 cannot wait for a detached job; give it to `jobs follow`");
  if (!sources.paths.empty()) {
    if (!selection.kernel_ids().empty())
      throw UsageError("with a file, --kernel takes a name");
    return;
  }
  if (!has_result && sources.origin.empty() && selection.ByteSizeLong() == 0)
    throw UsageError(
        "tune takes a file, --from, or the --origin or --kernel of stored "
        "kernels");
  if (!sources.build_options.empty() || !sources.defines.empty() ||
      !sources.prelude.empty())
    throw UsageError(
        "a stored kernel has its own options; --param NAME=VALUE sets a macro");
}

void TuneFlags(const Flags& flags, Options& options, TuneOptions& own) {
  v1::TuneRequest& request = own.tune;
  SourceFlags(flags, options);
  KernelFlag(flags, options);
  flags.Many("--param", "NAME=A,B", "A macro and its values; repeats",
             [&](const auto& text) { AddParameter(text, request); });
  flags.Many("--groups", "A,B",
             "Work-groups, such as 64,128 or 8x8,TILExTILE (default without "
             "--param: the usual ones)",
             [&](const auto& text) { request.add_groups(text); });
  flags.Many("--restrict", "EXPRESSION",
             "Only variants for which this holds; repeats",
             [&](const auto& text) { request.add_restrictions(text); });
  flags.One("--global", "X,Y",
            "Each variant's global size, such as 'range_x/UNROLL,range_y'",
            [&](const auto& text) { own.range = SplitExpressions(text); });
  flags.Path("--variant-launch", "FILE",
             "JSON with each variant's own shapes and local buffers",
             own.variant_launch_file);
  flags.Number("--budget", "Try at most N variants, chosen by --seed", 1,
               [&](int64_t count) { request.set_budget(count); });
  flags.Path("--t4", "FILE", "Write the results in the T4 format", own.t4_file);
  JudgingFlags(flags, options, own.judging);
  flags.Then([&] { CheckTuneUsage(options, own); });
}

Status ReadPrograms(const Invocation& call, v1::TuneRequest& request) {
  Status rejection;
  RETURN_IF_ERROR(ReadSources(
      Disk(), call.options.sources, call.options.limits,
      {[&](v1::Program program, const std::string& /*place*/) {
         if (program.has_launch())
           RETURN_IF_ERROR(
               call.client.PutData(DataOf(*program.mutable_launch())));
         *request.add_programs() = std::move(program);
         return OkStatus();
       },
       [&](const std::string& path, const std::string& why) {
         rejection.Update(FailedPrecondition("{}: {}", path, why));
       },
       [] {}}));
  if (request.programs().empty()) rejection.Update(NotFound("found no source"));
  return rejection;
}

StatusOr<v1::TuneRequest> TuneRequestOf(const Invocation& call,
                                        const TuneOptions& own) {
  const Options& options = call.options;
  const v1::CheckRequest& terms = own.judging.terms;
  v1::TuneRequest request = own.tune;
  ASSIGN_OR_RETURN(const v1::DriveRequest drive, DriveRequestOf(call));
  *request.mutable_settings() = drive.settings();
  *request.mutable_selection() = drive.selection();
  request.set_detach(drive.detach());
  request.set_reference_result_id(terms.reference_result_id());
  if (terms.has_seeds()) request.set_seeds(terms.seeds());
  *request.mutable_tolerance() = terms.tolerance();
  *request.mutable_outputs() = terms.outputs();
  request.set_only_given_sizes(terms.only_given_sizes());
  v1::LaunchSpec& launch = *request.mutable_variant_launch();
  if (!own.variant_launch_file.empty()) {
    ASSIGN_OR_RETURN(launch,
                     OwnLaunchOf(ReadLaunchFile(Disk(), own.variant_launch_file,
                                                options.limits)));
  }
  if (!own.range.empty()) {
    if (!launch.global_shape().empty() || !launch.global_formulas().empty() ||
        !launch.steps().empty())
      return InvalidArgument(
          "--global cannot go with a --variant-launch that has a global size "
          "or steps");
    launch.mutable_global_formulas()->Add(own.range.begin(), own.range.end());
  }
  if (!own.judging.reference.empty()) {
    ASSIGN_OR_RETURN(*request.mutable_reference(),
                     ReadReference(options, own.judging.reference));
  }
  if (!options.sources.paths.empty()) {
    RETURN_IF_ERROR(ReadPrograms(call, request));
  } else if (!options.sources.origin.empty()) {
    request.mutable_selection()->add_origins(options.sources.origin);
  }
  return request;
}

StatusOr<ExitCode> TuneCommand(const Invocation& call, const TuneOptions& own) {
  if (!own.t4_file.empty()) RETURN_IF_ERROR(CheckOutputPath(own.t4_file));
  ASSIGN_OR_RETURN(const v1::TuneRequest request, TuneRequestOf(call, own));
  if (request.detach()) {
    const auto say = [](const v1::JobEvent& event) {
      SayDetached(event.started(), "verdict", "verdicts");
    };
    RETURN_IF_ERROR(call.client.Tune(request, say, {}));
    return kDone;
  }
  int64_t job_id = 0;
  RETURN_IF_ERROR(WatchJob(call.options, true, [&](const auto& read) {
    const auto see = [&](const v1::JobEvent& event) {
      if (event.has_judged()) job_id = event.judged().verdict().job_id();
      read(event);
    };
    return call.client.Tune(request, see, call.signals.StopOnSignal());
  }));
  if (own.t4_file.empty()) return kDone;
  const Status saved = SaveT4File(call.client, job_id, own.t4_file);
  if (saved.ok()) return kDone;
  return Annotate(
      saved,
      fmt::format(
          "the tuning is stored, and `jobs follow {} --t4 FILE` can write it",
          job_id));
}

}  // namespace

CliCommand DeclareTune(const Flags& flags, Options& options) {
  return WithOwnOptions(flags, options, TuneFlags, TuneCommand);
}

}  // namespace clharvest
