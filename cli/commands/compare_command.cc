#include <array>
#include <filesystem>
#include <map>

#include "base/strings.h"
#include "cli/commands/add_sources.h"
#include "cli/flags/flag_groups.h"
#include "cli/output/job_watcher.h"
#include "cli/output/row_printer.h"
#include "cli/output/terminal.h"
#include "model/device_name.h"
#include "model/launch/launch_spec.h"
#include "model/program/build_options.h"

namespace clharvest {
namespace {

struct CompareOptions {
  v1::CompareRequest compare;
  bool only_differences = false;
  bool strict = false;
};

// Adds and drives the paths, and narrows a comparison to their results.
class SideDriver {
 public:
  SideDriver(const Invocation& call, const CompareOptions& own,
             v1::CompareRequest& request)
      : call_(call), own_(own), request_(request) {}

  StatusOr<ExitCode> Run() {
    const auto& given = own_.compare.build_options();
    ASSIGN_OR_RETURN(const v1::DriveRequest asked, DriveRequestOf(call_));
    ExitCode code = kDone;
    std::array<Launches, 2> sides;
    for (int side = 0; side < (given.empty() ? 1 : 2); ++side) {
      v1::DriveRequest drive = asked;
      ASSIGN_OR_RETURN(code, Add(given.empty() ? "" : given[side], drive));
      RETURN_IF_ERROR(Drive(drive, sides.at(static_cast<size_t>(side))));
    }
    // Where the options have changed a plan, one side's may serve both.
    for (const size_t borrower : {size_t{1}, size_t{0}}) {
      const Launches& lent = sides.at(1 - borrower);
      v1::DriveRequest drive = asked;
      drive.clear_selection();
      for (const auto& [key, launch] : sides.at(borrower)) {
        if (lent.contains(key) &&
            lent.at(key).plan_digest != launch.plan_digest)
          drive.mutable_selection()->add_kernel_ids(launch.kernel_id);
      }
      if (!drive.has_selection()) break;
      drive.mutable_settings()->set_plans_of_build_options(
          request_.build_options(borrower == 0 ? 1 : 0));
      RETURN_IF_ERROR(Drive(drive, sides.at(borrower)));
    }
    return code;
  }

 private:
  struct Launch {
    int64_t kernel_id = 0;
    std::string plan_digest;
  };
  // Those that have a plan, by path, kernel name, device, size and launch file.
  using Launches = std::map<std::array<std::string, 5>, Launch>;

  // Makes `drive` select the kernels of the paths under these options.
  StatusOr<ExitCode> Add(const std::string& build_options,
                         v1::DriveRequest& drive) {
    SourceOptions sources = call_.options.sources;
    sources.build_options = build_options;
    v1::KernelSelection& selection = *drive.mutable_selection();
    if (selection.origins_size() > 1 || !selection.kernel_ids().empty() ||
        !selection.kernel_names().empty()) {
      return InvalidArgument(
          "with paths, compare takes at most one --origin and no --kernel");
    }
    if (!selection.origins().empty()) sources.origin = selection.origins(0);
    selection.Clear();
    ASSIGN_OR_RETURN(const AddSummary summary, AddSources(call_, sources));
    Say(summary.text);
    if (!summary.Select(selection))
      return FailedPrecondition("there is nothing to compare");
    return summary.exit_code;
  }

  Status Drive(v1::DriveRequest drive, Launches& launches) {
    drive.set_include_stored(true);
    return WatchJob(call_.options, false, [&](const auto& read) {
      const auto note = [&](const v1::JobEvent& event) {
        if (event.has_result()) Note(event.result().result(), launches);
        if (event.has_started()) {
          request_.clear_devices();
          for (const v1::Device& device : event.started().devices())
            request_.add_devices(device.name());
        }
        read(event);
      };
      return call_.client.Drive(drive, note, call_.signals.StopOnSignal());
    });
  }

  void Note(const v1::Result& result, Launches& launches) {
    request_.add_result_ids(result.id());
    request_.mutable_selection()->add_kernel_ids(result.static_features_id());
    if (!result.has_plan()) return;
    launches[{result.path(), result.kernel_name(), result.opencl_env(),
              result.requested_size(), LaunchDigestOf(result)}] = {
        result.static_features_id(), result.plan_digest()};
  }

  const Invocation& call_;
  const CompareOptions& own_;
  v1::CompareRequest& request_;
};

// The -D flags come after each set, as they do in `add`.
Status AddDefines(const SourceOptions& sources, v1::CompareRequest& request) {
  for (std::string& text : *request.mutable_build_options()) {
    ASSIGN_OR_RETURN(std::vector<std::string> options, SplitBuildOptions(text));
    std::erase_if(options, [](const std::string& option) {
      return option.starts_with("-I");
    });
    for (const std::string& define : sources.defines)
      options.push_back("-D" + define);
    text = JoinBuildOptions(options);
  }
  return OkStatus();
}

v1::Row BriefComparison(const v1::Comparison& row, bool by_options) {
  const std::string outcomes =
      v1::Outcome_Name(row.first_outcome()) +
      (row.first_outcome() == row.second_outcome()
           ? ""
           : " / " + v1::Outcome_Name(row.second_outcome()));
  RowBuilder cells;
  cells
      .Text(
          fmt::format("{} / {}", row.first_result_id(), row.second_result_id()))
      .Text(std::filesystem::path(row.path()).filename())
      .Text(row.kernel_name());
  if (by_options) cells.Text(ShortDeviceName(row.first_opencl_env()));
  // One launch may have a pair in each mode.
  const std::string mode = (row.timing() == v1::TIMING_HOT    ? " hot"
                            : row.timing() == v1::TIMING_COLD ? " cold"
                                                              : "") +
                           std::string(row.pinned() ? " pinned" : "");
  return cells.Text(row.size() + mode)
      .Text(outcomes)
      .Field(row, "first_time_ns")
      .Field(row, "second_time_ns")
      .Text(row.has_speedup() ? fmt::format("{:.3g}x", row.speedup()) : "")
      .Field(row, "speed")
      .Field(row, "output")
      .Text(row.detail())
      .row();
}

class ComparisonTally {
 public:
  void Note(const v1::Comparison& row) {
    ++launches_;
    ++speeds_[row.speed()];
    ++outputs_[row.output()];
    if (row.differs() && row.first_outcome() != row.second_outcome())
      ++outcomes_;
    if (row.differs()) ++differences_;
  }

  void NoteLeftOut(const std::string& reason) { ++left_out_[reason]; }

  bool any_left_out() const { return !left_out_.empty(); }
  int64_t differences() const { return differences_; }

  std::string Summary() {
    using Row = v1::Comparison;
    std::string reasons;
    for (const auto& [reason, pairs] : left_out_)
      reasons +=
          fmt::format("\n{} left out: {}.", Count(pairs, "pair"), reason);
    return fmt::format(
        "{}: the second side is faster in {}, slower in {} and within noise in "
        "{}; {} with too few times to tell.\nOutcomes differ in {} and outputs "
        "in {}; {} racy, {} unverified.{}",
        Count(launches_, "launch", "launches"), speeds_[Row::FASTER],
        speeds_[Row::SLOWER], speeds_[Row::WITHIN_NOISE],
        speeds_[Row::SPEED_UNSPECIFIED], outcomes_, outputs_[Row::DIFFERENT],
        outputs_[Row::RACY], outputs_[Row::UNVERIFIED], reasons);
  }

 private:
  int64_t launches_ = 0;
  int64_t outcomes_ = 0;
  int64_t differences_ = 0;
  std::map<int, int64_t> speeds_;
  std::map<int, int64_t> outputs_;
  std::map<std::string, int64_t> left_out_;
};

void CompareFlags(const Flags& flags, Options& options, CompareOptions& own) {
  v1::CompareRequest& request = own.compare;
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
               [&] { own.only_differences = true; });
  flags.Switch("--fail-on-difference",
               "Exit with 1 if an outcome or output differs",
               [&] { own.strict = true; });
}

StatusOr<ExitCode> CompareCommand(const Invocation& call,
                                  const CompareOptions& own) {
  const Options& options = call.options;
  v1::CompareRequest request = own.compare;
  *request.mutable_devices() = options.drive.settings().devices();
  request.set_include_left_out(true);
  const bool by_options = !request.build_options().empty();
  if (by_options ? request.build_options_size() != 2
                 : request.devices_size() != 2) {
    return InvalidArgument(
        "compare takes --device twice, or --build-options twice");
  }
  RETURN_IF_ERROR(AddDefines(options.sources, request));
  ExitCode code = kDone;
  if (options.sources.paths.empty()) {
    *request.mutable_selection() = options.drive.selection();
    v1::DriveSettings rest = options.drive.settings();
    rest.clear_devices();
    rest.clear_workers();
    if (rest.ByteSizeLong() != 0 || !options.launch_file.empty() ||
        !options.hints_file.empty()) {
      return InvalidArgument(
          "the flags that say how to run kernels need paths; without, compare "
          "reads all stored results");
    }
  } else {
    ASSIGN_OR_RETURN(code, SideDriver(call, own, request).Run());
  }

  const bool table = options.format == Format::kTable;
  std::vector<std::string> columns = {
      "results",   "file",    "kernel", "size",   "outcome", "first_ns",
      "second_ns", "speedup", "speed",  "output", "note"};
  if (by_options) columns.insert(columns.begin() + 3, "device");
  std::optional<RowPrinter> printer;
  ComparisonTally tally;
  const auto print = [&](const v1::Comparison& row) {
    if (!row.left_out().empty()) return tally.NoteLeftOut(row.left_out());
    if (!printer)
      printer.emplace(
          options.format,
          table ? columns : FieldNames(*v1::Comparison::descriptor()));
    tally.Note(row);
    if (own.only_differences && row.has_differs() && !row.differs()) return;
    printer->Add(table ? BriefComparison(row, by_options)
                       : RowBuilder().Fields(row).row());
  };
  const Status status =
      call.client.Compare(request, print, call.signals.StopOnSignal());
  if (printer) printer->Finish();
  RETURN_IF_ERROR(status);
  Say(tally.Summary());
  if (own.strict && tally.differences() > 0) {
    return FailedPrecondition(
        "--fail-on-difference: {}",
        Count(tally.differences(), "launch differs", "launches differ"));
  }
  if (own.strict && tally.any_left_out())
    return FailedPrecondition(
        "--fail-on-difference: a pair that is left out may differ");
  return code;
}

}  // namespace

CliCommand DeclareCompare(const Flags& flags, Options& options) {
  return WithOwnOptions(flags, options, CompareFlags, CompareCommand);
}

}  // namespace clharvest
