#include <algorithm>
#include <fstream>
#include <set>

#include "base/io/scratch_folder.h"
#include "base/strings.h"
#include "cli/commands/commands.h"
#include "cli/flags/flag_groups.h"
#include "cli/output/terminal.h"

namespace clharvest {
namespace {

// `repro` and `outputs` both write the files of one launch to a folder.
struct ReproOptions {
  bool wants_outputs = false;
  v1::GetReproRequest request;
  std::string output;
};

namespace fs = std::filesystem;

class ReproFolder {
 public:
  explicit ReproFolder(fs::path folder) : folder_(std::move(folder)) {}

  Status Add(const v1::ReproPiece& piece) {
    if (!piece.note().empty()) {
      notes_.push_back(piece.note());
      return OkStatus();
    }
    const fs::path relative = fs::path(piece.path()).lexically_normal();
    if (relative.empty() || relative.is_absolute() ||
        *relative.begin() == "..") {
      return Internal("the server sent a file outside the folder: {}",
                      piece.path());
    }
    const fs::path path = folder_ / relative;
    if (begun_.insert(relative).second) return WriteFile(path, piece.content());
    std::ofstream file(path, std::ios::binary | std::ios::app);
    file << piece.content() << std::flush;
    return file ? OkStatus()
                : Unavailable("cannot write {}: {}", path.string(),
                              ErrnoText(errno));
  }

  void Report(std::string_view lead) const {
    Say(fmt::format("Wrote {} to {}.{}", Count(std::ssize(begun_), "file"),
                    folder_.string(), lead));
    for (const std::string& note : notes_) Say("  " + note);
  }

 private:
  fs::path folder_;
  std::set<fs::path> begun_;
  std::vector<std::string> notes_;
};

void ReproFlags(const Flags& flags, Options& /*options*/, ReproOptions& own) {
  const Flag result =
      flags.Number("result", "A result's id", 1,
                   [&](int64_t id) { own.request.set_result_id(id); });
  if (own.wants_outputs) {
    result.Required();
  } else {
    flags.Number(
        "--verdict",
        "In place of a result: a verdict's id, for the input that it failed on",
        1, [&](int64_t id) { own.request.set_verdict_id(id); });
    flags.Then([&] {
      if ((own.request.result_id() == 0) == (own.request.verdict_id() == 0))
        throw UsageError("repro takes either a result's id or --verdict ID");
    });
  }
  flags.Path("-o,--output", "DIR",
             fmt::format("A new or empty folder (default: {}-RESULT)",
                         own.wants_outputs ? "outputs" : "repro"),
             own.output);
}

void OutputsFlags(const Flags& flags, Options& options, ReproOptions& own) {
  own.wants_outputs = true;
  ReproFlags(flags, options, own);
}

StatusOr<ExitCode> ReproCommand(const Invocation& call,
                                const ReproOptions& own) {
  const std::string id =
      own.request.result_id() == 0
          ? fmt::format("verdict-{}", own.request.verdict_id())
          : std::to_string(own.request.result_id());
  const fs::path path =
      own.output.empty()
          ? fmt::format("{}-{}", own.wants_outputs ? "outputs" : "repro", id)
          : own.output;
  std::error_code ignored;
  if (fs::exists(path, ignored) &&
      !(fs::is_directory(path, ignored) && fs::is_empty(path, ignored))) {
    return FailedPrecondition("{} exists and is not an empty folder",
                              path.string());
  }
  ReproFolder folder(path);
  Status written;
  std::stop_source stop;
  const Status received = std::invoke(
      own.wants_outputs ? &Client::GetOutputs : &Client::GetRepro, call.client,
      own.request,
      [&](const v1::ReproPiece& piece) {
        if (written.ok()) written = folder.Add(piece);
        if (!written.ok()) stop.request_stop();
      },
      stop.get_token());
  RETURN_IF_ERROR(written);
  RETURN_IF_ERROR(received);
  folder.Report(own.wants_outputs ? "" : " From there:");
  return kDone;
}

}  // namespace

CliCommand DeclareOutputs(const Flags& flags, Options& options) {
  return WithOwnOptions(flags, options, OutputsFlags, ReproCommand);
}

CliCommand DeclareRepro(const Flags& flags, Options& options) {
  return WithOwnOptions(flags, options, ReproFlags, ReproCommand);
}

}  // namespace clharvest
