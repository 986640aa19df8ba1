#include "cli/commands/add_sources.h"

#include "base/strings.h"
#include "cli/output/progress.h"
#include "cli/output/terminal.h"
#include "model/launch/launch_data.h"
#include "model/sources/launch_files.h"

namespace clharvest {
namespace {

// A batch is one transaction: large enough to keep every worker busy, and small
// enough for progress to show.
constexpr int kBatchPrograms = 128;
constexpr size_t kBatchBytes = size_t{4} << 20;

struct Tally {
  int64_t programs = 0;
  int64_t kernels = 0;
  int64_t already_stored = 0;
  int64_t with_errors = 0;
  int64_t with_guesses = 0;
  int64_t rejected = 0;
  int64_t passed_over = 0;

  void Note(const v1::AddedProgram& program) {
    ++programs;
    if (program.already_stored()) ++already_stored;
    if (program.parse_status() != v1::PARSED) ++with_errors;
    if (!program.kernels(0).inferred_options().empty()) ++with_guesses;
    for (const v1::Kernel& kernel : program.kernels()) {
      if (!kernel.kernel_name().empty()) ++kernels;
    }
  }

  std::string Summary() const {
    std::string text = fmt::format(
        "{} with {}: {} added, {} already stored", Count(programs, "program"),
        Count(kernels, "kernel"), programs - already_stored, already_stored);
    if (with_guesses > 0)
      text += fmt::format("; {} with guessed macros", with_guesses);
    if (with_errors > 0) text += fmt::format("; {} with errors", with_errors);
    if (rejected > 0) text += "; " + Count(rejected, "file") + " rejected";
    if (passed_over > 0) {
      text += "; " + Count(passed_over, "file") + " not named *.cl passed over";
    }
    return text + ".";
  }
};

}  // namespace

StatusOr<AddSummary> AddSources(const Invocation& call,
                                const SourceOptions& sources,
                                const AddHooks& hooks) {
  std::vector<int64_t> ids;
  int sent = 0;
  Tally tally;
  const auto reject = [&](const std::string& path, const std::string& why) {
    ++tally.rejected;
    Say(fmt::format("rejected {}: {}", path, why));
  };
  RETURN_IF_ERROR(call.client.AddPrograms([&](const Client::AddBatch& send) {
    Progress progress("programs");
    v1::AddProgramsRequest batch;
    std::vector<std::string> places;
    size_t bytes = 0;
    const auto flush = [&]() -> Status {
      if (batch.programs().empty()) return OkStatus();
      ASSIGN_OR_RETURN(v1::AddProgramsResponse response, send(batch));
      ShowProgress("");
      for (v1::AddedProgram& program : *response.mutable_programs()) {
        const std::string& place =
            places.at(static_cast<size_t>(program.index()));
        if (!hooks.warns) program.clear_warnings();
        for (const std::string& warning : program.warnings())
          Say(fmt::format("warning: {}: {}", place, warning));
        if (program.rejection().empty()) {
          tally.Note(program);
          for (const v1::Kernel& kernel : program.kernels())
            ids.push_back(kernel.id());
          program.set_index(sent + program.index());
          if (hooks.stored) hooks.stored(program);
        } else {
          reject(place, program.rejection());
        }
      }
      progress.Update(tally.programs, 0);
      sent += batch.programs_size();
      batch.Clear();
      places.clear();
      bytes = 0;
      return OkStatus();
    };
    const auto enqueue = [&](v1::Program program,
                             const std::string& place) -> Status {
      if (hooks.sending) hooks.sending(program, place);
      if (program.has_launch())
        RETURN_IF_ERROR(call.client.PutData(DataOf(*program.mutable_launch())));
      places.push_back(place);
      bytes += program.ByteSizeLong();
      *batch.add_programs() = std::move(program);
      const bool full =
          batch.programs_size() >= kBatchPrograms || bytes >= kBatchBytes;
      return full ? flush() : OkStatus();
    };
    RETURN_IF_ERROR(
        ReadSources(Disk(), sources, call.options.limits,
                    {enqueue, reject, [&] { ++tally.passed_over; }}));
    return flush();
  }));
  if (tally.rejected > 0)
    return AddSummary{tally.Summary(), kSomeRejected, ids};
  if (tally.programs > 0) return AddSummary{tally.Summary(), kDone, ids};
  return NotFound(
      "found no source; in folders and archives their names must end in .cl, "
      ".ocl, .clc or .opencl");
}

Status CheckDevices(const Invocation& call) {
  v1::ListDevicesRequest request;
  *request.mutable_devices() = call.options.drive.settings().devices();
  return request.devices().empty() ? OkStatus()
                                   : call.client.ListDevices(request).status();
}

StatusOr<v1::DriveRequest> DriveRequestOf(const Invocation& call) {
  const Options& options = call.options;
  v1::DriveRequest request = options.drive;
  if (request.settings().inputs() == v1::INPUTS_CAPTURED &&
      !request.settings().dynamic_params().empty())
    return InvalidArgument(
        "a captured launch has its own size, so it takes no --size");
  if (!options.hints_file.empty()) {
    ASSIGN_OR_RETURN(*request.mutable_settings()->mutable_hints(),
                     ReadHintsFile(Disk(), options.hints_file, options.limits));
  }
  if (options.launch_file.empty()) return request;
  ASSIGN_OR_RETURN(LaunchFile file,
                   ReadLaunchFile(Disk(), options.launch_file, options.limits));
  v1::DriveSettings& settings = *request.mutable_settings();
  RETURN_IF_ERROR(call.client.PutData(DataOf(file.spec), request.dry_run()));
  *settings.mutable_launch() = std::move(file.spec);
  if (!options.seed_given) settings.set_seed(file.seed.value_or(0));
  if (settings.inputs() == v1::INPUTS_UNSPECIFIED)
    settings.set_inputs(file.inputs);
  return request;
}

}  // namespace clharvest
