#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/io/scratch_folder.h"
#include "base/strings.h"
#include "capture/format.h"
#include "cli/capture/application.h"
#include "cli/capture/kernel_ranking.h"
#include "cli/capture/layer_environment.h"
#include "cli/commands/commands.h"
#include "cli/commands/import_upload.h"
#include "cli/output/terminal.h"

namespace clharvest {
namespace {

struct CaptureOptions {
  std::string output;
  // As capture/choice.h reads it.
  nlohmann::json choice = {{"shapes", 3}, {"bytes", int64_t{1} << 30}};
  std::vector<std::string> stray_words;
};

// What a shell gives for a program that it cannot find.
constexpr auto kCannotRun = static_cast<ExitCode>(127);

void CaptureFlags(const Flags& flags, Options& options, CaptureOptions& own) {
  nlohmann::json& choice = own.choice;
  flags.One("--origin", "NAME",
            "The application's name in the database (default: capture)",
            [&](const std::string& name) { choice["origin"] = name; });
  flags.Path("-o,--output", "DIR",
             "Write a new folder for `import`, and use no database",
             own.output);
  flags.Many(
      "--kernel", "NAME",
      "Keep the data of only these kernels; takes * and ?; repeats",
      [&](const std::string& name) { choice["kernels"].push_back(name); });
  flags.Number(
      "--shapes",
      "Keep the first launch of each kernel's first N shapes (default: 3)", 1,
      [&](int64_t count) { choice["shapes"] = count; });
  flags
      .Many("--launches", "N,M",
            "Keep these launches of each kernel instead, counted from 1",
            [&](const std::string& text) {
              choice["launches"].push_back(WholeNumber("--launches", text, 1));
            })
      .Commas()
      .Excludes("--shapes");
  flags.One("--sequence", "N",
            "Keep only the first of those launches and the ones after it, as "
            "one sequence of N steps",
            [&](const std::string& text) {
              choice["sequence"] = WholeNumber("--sequence", text, 1);
            });
  flags.One("--budget", "BYTES", "The most data to keep (default: 1GiB)",
            [&](const std::string& text) {
              const std::optional<int64_t> bytes = ParseAmount(text);
              if (!bytes)
                throw UsageError("--budget takes a size such as 500MiB, not '" +
                                 text + "'");
              choice["bytes"] = *bytes;
            });
  flags
      .Switch("--no-data",
              "Keep only sources and times, so that no launch is disturbed",
              [&] { choice["bytes"] = 0; })
      .Excludes("--budget")
      .Excludes("--kernel")
      .Excludes("--shapes")
      .Excludes("--launches")
      .Excludes("--sequence");
  flags.Paths("program", "-- PROGRAM ARG...", "The application, after --",
              own.stray_words);
  flags.Then([&] {
    if (options.application.empty() || !own.stray_words.empty())
      throw UsageError(
          "capture takes its flags, then --, then the program and its "
          "arguments");
    if (own.choice.value("sequence", int64_t{0}) > options.limits.steps)
      throw UsageError(
          MessageOf(OverLimit(options.limits, &Limits::steps, "--sequence")));
  });
}

Status MakeCaptureFolder(const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (fs::exists(folder, error) &&
      !(fs::is_directory(folder, error) && fs::is_empty(folder, error)))
    return FailedPrecondition("{} exists and is not an empty folder",
                              folder.string());
  fs::create_directories(folder / capture::kDataFolder, error);
  if (!error) fs::permissions(folder, fs::perms::owner_all, error);
  return error ? FailedPrecondition("cannot make {}: {}", folder.string(),
                                    error.message())
               : OkStatus();
}

std::string WhyNothingWasSeen(const KernelRanking& ranking) {
  if (ranking.processes > 0)
    return "The application loaded OpenCL, but no launch of a kernel ended. It "
           "may have crashed, or found no device that it likes: OpenCV takes a "
           "CPU only "
           "with OPENCV_OPENCL_DEVICE=:CPU:.";
  return fmt::format(
      "The capture layer was never loaded. The application did not call "
      "OpenCL, found no runtime (see `clharvest devices`), cleared its "
      "environment, ended before the child that does the work, or has an ICD "
      "loader of its own without layers. For the "
      "last, try LD_PRELOAD={}.",
      LoaderWithLayers().string());
}

Status StoreCapture(const Invocation& call, const std::filesystem::path& folder,
                    const KernelRanking& ranking) {
  ASSIGN_OR_RETURN(v1::ImportResponse response,
                   ImportPaths(call, {}, {folder}));
  auto& notices = *response.mutable_notices();
  notices.erase(
      std::remove_if(notices.begin(), notices.end(),
                     [&](const v1::ImportNotice& notice) {
                       return notice.kind() == v1::ImportNotice::SKIPPED ||
                              std::ranges::count(ranking.omissions,
                                                 notice.message()) > 0;
                     }),
      notices.end());
  PrintNotices(response);
  if (response.rejected_files() > 0)
    return DataLoss("some of its files were rejected");
  Say(fmt::format("Stored as import {}.", response.import_id()));
  return OkStatus();
}

// A folder that cannot be stored outlives the scratch folder that it is in.
Status ConcludeCapture(const Invocation& call, const CaptureOptions& own,
                       const std::filesystem::path& folder) {
  const StatusOr<KernelRanking> ranking =
      RankKernels(folder, call.options.limits);
  Status status = ranking.status();
  if (status.ok()) {
    Say(ranking->launches == 0 ? WhyNothingWasSeen(*ranking) : ranking->table);
    for (const std::string& line : ranking->omissions) Say(line);
    if (ranking->launches == 0) return OkStatus();
    if (ranking->snapshots == 0 && ranking->omissions.empty() &&
        own.choice["bytes"] != 0)
      Say("No launch is among those that --kernel and --launches choose.");
    if (own.output.empty()) status = StoreCapture(call, folder, *ranking);
  }
  if (!status.ok() && own.output.empty()) {
    const std::filesystem::path kept =
        folder.parent_path().string() + "-capture";
    std::filesystem::rename(folder, kept);
    return FailedPrecondition(
        "the capture is not stored, and is kept in {} for `clharvest import`: "
        "{}",
        kept.string(), MessageOf(status));
  }
  RETURN_IF_ERROR(status);
  if (!own.output.empty())
    Say(fmt::format("Wrote {}, for `clharvest import`.", own.output));
  Say(ranking->snapshots == 0
          ? "The capture holds the application's sources, and none of its data."
          : fmt::format(
                "The capture holds the application's sources, and its data for "
                "{} that `clharvest drive --inputs captured` replays.",
                Count(ranking->snapshots, "launch", "launches")));
  return OkStatus();
}

// Returns the application's status as waitpid() gives it.
StatusOr<int> Capture(const Invocation& call, const CaptureOptions& own) {
  ASSIGN_OR_RETURN(const ScratchFolder scratch, ScratchFolder::Create());
  const std::filesystem::path folder =
      own.output.empty() ? scratch.path() / "capture"
                         : std::filesystem::absolute(own.output);
  ASSIGN_OR_RETURN(const EnvironmentChanges environment,
                   LayerEnvironment(folder, own.choice.dump(), scratch.path()));
  RETURN_IF_ERROR(MakeCaptureFolder(folder));
  const StatusOr<int> ending =
      RunApplication(call.options.application, environment, call.signals);
  if (!ending.ok()) {
    std::filesystem::remove(folder / capture::kDataFolder);
    Say("clharvest: " + MessageOf(ending.status()));
    return W_EXITCODE(kCannotRun, 0);
  }
  const Status concluded = ConcludeCapture(call, own, folder);
  if (concluded.ok()) return ending;
  Say("clharvest: " + MessageOf(concluded));
  return *ending == 0 ? W_EXITCODE(kFailed, 0) : *ending;
}

StatusOr<ExitCode> CaptureCommand(const Invocation& call,
                                  const CaptureOptions& own) {
  ASSIGN_OR_RETURN(const int ending, Capture(call, own));
  if (WIFSIGNALED(ending)) call.signals.EndAtExitBy(WTERMSIG(ending));
  return static_cast<ExitCode>(WEXITSTATUS(ending));
}

}  // namespace

CliCommand DeclareCapture(const Flags& flags, Options& options) {
  return WithOwnOptions(flags, options, CaptureFlags, CaptureCommand);
}

}  // namespace clharvest
