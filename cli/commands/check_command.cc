#include "base/io/text_encoding.h"
#include "base/strings.h"
#include "cli/commands/add_sources.h"
#include "cli/flags/flag_groups.h"
#include "cli/flags/judging_flags.h"
#include "cli/output/job_watcher.h"
#include "cli/output/terminal.h"
#include "cli/output/verdict_watcher.h"
#include "model/launch/check_data.h"
#include "model/program/candidate.h"
#include "model/sources/launch_files.h"

namespace clharvest {
namespace {

struct CheckOptions {
  JudgingOptions judging;
  // Each is NAME=FILE.
  std::vector<std::string> expectations;
  std::string candidate_launch_file;
  bool strict = false;
};

// Returns the arrays of --expect.
StatusOr<v1::Example> ReadExample(const Invocation& call,
                                  const CheckOptions& own) {
  v1::Example example;
  for (const std::string& expectation : own.expectations) {
    const size_t equals = expectation.find('=');
    v1::Example::Array& array = *example.add_arrays();
    array.set_name(ToValidUtf8(Trim(expectation.substr(0, equals))));
    ASSIGN_OR_RETURN(*array.mutable_data(),
                     ReadDataFile(Disk(), expectation.substr(equals + 1),
                                  call.options.limits));
  }
  RETURN_IF_ERROR(call.client.PutData(DataOf(example)));
  return example;
}

// Puts the reference in `request`, and returns how to read the candidates.
StatusOr<SourceOptions> SupplyReference(const Invocation& call,
                                        const CheckOptions& own,
                                        v1::CheckRequest& request) {
  SourceOptions sources = call.options.sources;
  if (request.reference_result_id() != 0) {
    // An edited copy needs the macros that the original was built with.
    ASSIGN_OR_RETURN(const v1::GetResultResponse stored,
                     call.client.GetResult(request.reference_result_id()));
    sources.build_options =
        stored.result().build_options() + " " + sources.build_options;
  } else if (!own.expectations.empty()) {
    ASSIGN_OR_RETURN(*request.add_examples(), ReadExample(call, own));
  } else {
    ASSIGN_OR_RETURN(*request.mutable_reference(),
                     ReadReference(call.options, own.judging.reference));
  }
  return sources;
}

// Stores the candidates, and names them in `request`. `places` gets what each
// is called in messages.
StatusOr<ExitCode> AddCandidates(const Invocation& call,
                                 const CheckOptions& own,
                                 const SourceOptions& sources,
                                 v1::CheckRequest& request,
                                 std::vector<std::string>& places) {
  const Options& options = call.options;
  v1::LaunchSpec launch;
  if (!own.candidate_launch_file.empty()) {
    ASSIGN_OR_RETURN(
        launch, OwnLaunchOf(ReadLaunchFile(Disk(), own.candidate_launch_file,
                                           options.limits)));
  }
  std::vector<std::pair<v1::StoredCandidate, std::string>> sent;
  const auto sending = [&](v1::Program& program, const std::string& place) {
    if (!program.has_launch()) *program.mutable_launch() = launch;
    sent.emplace_back(TakeCandidate(program), place);
  };
  const auto stored = [&](const v1::AddedProgram& program) {
    auto& [candidate, place] = sent.at(static_cast<size_t>(program.index()));
    for (const v1::Kernel& kernel : program.kernels())
      candidate.add_kernel_ids(kernel.id());
    *request.add_stored_candidates() = std::move(candidate);
    places.push_back(std::move(place));
  };
  ASSIGN_OR_RETURN(const AddSummary summary,
                   AddSources(call, sources, {sending, stored, false}));
  return summary.exit_code;
}

void CheckFlags(const Flags& flags, Options& options, CheckOptions& own) {
  JudgingFlags(flags, options, own.judging);
  flags.Paths(
      "--expect", "NAME=FILE",
      "In place of a reference: the .npy or raw array that a buffer must hold "
      "after --launch; repeats",
      own.expectations);
  SourceFlags(flags, options).Required();
  flags.Path(
      "--candidate-launch", "FILE",
      "JSON with the candidates' own kernel or steps, shapes and local buffers",
      own.candidate_launch_file);

  flags.Switch("--fail-unless-match",
               "Exit with 1 unless every candidate matches",
               [&] { own.strict = true; });
  flags.Then([&] {
    if (int{!own.judging.reference.empty()} +
            int{own.judging.terms.reference_result_id() != 0} +
            int{!own.expectations.empty()} !=
        1)
      throw UsageError("check takes one of --reference, --from and --expect");
    for (const std::string& expectation : own.expectations) {
      if (expectation.find('=') == std::string::npos ||
          expectation.starts_with('=') || expectation.ends_with('='))
        throw UsageError("--expect takes NAME=FILE, such as y=y.npy, not '" +
                         expectation + "'");
    }
    if (own.strict && options.drive.detach())
      throw UsageError("--fail-unless-match cannot wait for a detached job");
  });
}

StatusOr<ExitCode> CheckCommand(const Invocation& call,
                                const CheckOptions& own) {
  const Options& options = call.options;
  v1::CheckRequest request = own.judging.terms;
  ASSIGN_OR_RETURN(const v1::DriveRequest drive, DriveRequestOf(call));
  *request.mutable_settings() = drive.settings();
  request.set_detach(drive.detach());
  ASSIGN_OR_RETURN(const SourceOptions sources,
                   SupplyReference(call, own, request));
  RETURN_IF_ERROR(CheckDevices(call));
  std::vector<std::string> places;
  ASSIGN_OR_RETURN(ExitCode code,
                   AddCandidates(call, own, sources, request, places));

  VerdictWatcher watcher(options.format, true);
  const auto see = [&](const v1::CheckEvent& event) {
    if (event.has_added()) {
      code = kSomeRejected;
      Say(fmt::format("rejected {}: {}",
                      places.at(static_cast<size_t>(event.added().index())),
                      event.added().rejection()));
    }
    if (event.has_started() && request.detach()) {
      SayDetached(event.started(), "verdict", "verdicts");
    } else if (event.has_started()) {
      watcher.See(event.started());
    }
    if (event.has_judged()) watcher.See(event.judged());
  };
  const Status status =
      places.empty()
          ? OkStatus()
          : call.client.Check(request, see, call.signals.StopOnSignal());
  watcher.Finish();
  RETURN_IF_ERROR(status);
  if (own.strict && (watcher.matches() < watcher.verdicts() || code != kDone))
    return FailedPrecondition(
        "--fail-unless-match: not every candidate matches");
  return code;
}

}  // namespace

CliCommand DeclareCheck(const Flags& flags, Options& options) {
  return WithOwnOptions(flags, options, CheckFlags, CheckCommand);
}

}  // namespace clharvest
