#include <filesystem>
#include <map>

#include "base/strings.h"
#include "cli/commands/commands.h"
#include "cli/output/job_watcher.h"
#include "cli/output/row_printer.h"
#include "cli/output/terminal.h"
#include "cli/sources/launch_files.h"
#include "model/device_name.h"
#include "model/program/build_options.h"

namespace clharvest {
namespace {

// Adds and drives the paths for one side, and narrows `request` to the results.
StatusOr<ExitCode> DriveSide(const Invocation& call,
                             const std::string& build_options,
                             v1::CompareRequest& request) {
  ASSIGN_OR_RETURN(v1::DriveRequest drive, DriveRequestOf(call.options));
  SourceOptions sources = call.options.sources;
  sources.build_options = build_options;
  v1::KernelSelection& selection = *drive.mutable_selection();
  if (selection.origins_size() > 1 || !selection.kernel_ids().empty() ||
      !selection.kernel_names().empty()) {
    return InvalidArgument(
        "with paths, compare takes at most one --origin and no --kernel");
  }
  if (!selection.origins().empty()) sources.origin = selection.origins(0);
  selection.Clear();
  ASSIGN_OR_RETURN(
      const AddSummary summary,
      AddSources(call, sources, [&](const v1::AddedProgram& program) {
        for (const v1::Kernel& kernel : program.kernels())
          selection.add_kernel_ids(kernel.id());
      }));
  Say(summary.text);
  if (selection.kernel_ids().empty())
    return FailedPrecondition("there is nothing to compare");
  drive.set_include_stored(true);
  RETURN_IF_ERROR(WatchJob(call.options, false, [&](const auto& read) {
    const auto note = [&](const v1::JobEvent& event) {
      if (event.has_result()) {
        request.add_result_ids(event.result().result().id());
        request.mutable_selection()->add_kernel_ids(
            event.result().result().static_features_id());
      }
      if (event.has_started()) {
        request.clear_devices();
        for (const v1::Device& device : event.started().devices())
          request.add_devices(device.name());
      }
      read(event);
    };
    return call.client.Drive(drive, note, call.signals.StopOnSignal());
  }));
  return summary.exit_code;
}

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
  return cells.Text(row.size())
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

  int64_t differences() const { return differences_; }

  std::string Summary() {
    using Row = v1::Comparison;
    return fmt::format(
        "{}: the second side is faster in {}, slower in {} and within noise in "
        "{}; {} with too few times to tell.\nOutcomes differ in {} and outputs "
        "in {}; {} racy, {} unverified.",
        Count(launches_, "launch", "launches"), speeds_[Row::FASTER],
        speeds_[Row::SLOWER], speeds_[Row::WITHIN_NOISE],
        speeds_[Row::SPEED_UNSPECIFIED], outcomes_, outputs_[Row::DIFFERENT],
        outputs_[Row::RACY], outputs_[Row::UNVERIFIED]);
  }

 private:
  int64_t launches_ = 0;
  int64_t outcomes_ = 0;
  int64_t differences_ = 0;
  std::map<int, int64_t> speeds_;
  std::map<int, int64_t> outputs_;
};

}  // namespace

StatusOr<ExitCode> CompareCommand(const Invocation& call) {
  const Options& options = call.options;
  v1::CompareRequest request = options.compare;
  *request.mutable_devices() = options.drive.settings().devices();
  const bool by_options = !request.build_options().empty();
  if (by_options ? request.build_options_size() != 2
                 : request.devices_size() != 2) {
    return InvalidArgument(
        "compare takes --device twice, or --build-options twice");
  }
  ExitCode code = kDone;
  if (options.sources.paths.empty()) {
    *request.mutable_selection() = options.drive.selection();
    v1::DriveSettings rest = options.drive.settings();
    rest.clear_devices();
    rest.clear_workers();
    if (rest.ByteSizeLong() != 0 || !options.launch_file.empty()) {
      return InvalidArgument(
          "the flags that say how to run kernels need paths; without, compare "
          "reads all stored results");
    }
  } else {
    for (int side = 0; side < (by_options ? 2 : 1); ++side) {
      ASSIGN_OR_RETURN(
          code,
          DriveSide(call, by_options ? options.compare.build_options(side) : "",
                    request));
    }
  }
  RETURN_IF_ERROR(AddDefines(options.sources, request));

  const bool table = options.format == Format::kTable;
  std::vector<std::string> columns = {
      "results",   "file",    "kernel", "size",   "outcome", "first_ns",
      "second_ns", "speedup", "speed",  "output", "note"};
  if (by_options) columns.insert(columns.begin() + 3, "device");
  std::optional<RowPrinter> printer;
  ComparisonTally tally;
  const auto print = [&](const v1::Comparison& row) {
    if (!printer)
      printer.emplace(
          options.format,
          table ? columns : FieldNames(*v1::Comparison::descriptor()));
    tally.Note(row);
    if (options.only_differences && row.has_differs() && !row.differs()) return;
    printer->Add(table ? BriefComparison(row, by_options)
                       : RowBuilder().Fields(row).row());
  };
  const Status status =
      call.client.Compare(request, print, call.signals.StopOnSignal());
  if (printer) printer->Finish();
  RETURN_IF_ERROR(status);
  Say(tally.Summary());
  if (options.strict && tally.differences() > 0) {
    return FailedPrecondition(
        "--fail-on-difference: {}",
        Count(tally.differences(), "launch differs", "launches differ"));
  }
  return code;
}

}  // namespace clharvest
