#include <cstdio>
#include <filesystem>
#include <map>

#include "base/strings.h"
#include "cli/commands/commands.h"
#include "cli/output/progress.h"
#include "cli/output/row_printer.h"
#include "cli/output/terminal.h"
#include "cli/sources/launch_files.h"
#include "cli/sources/source_reader.h"
#include "model/device_name.h"

namespace clharvest {
namespace {

// A request is one message, so very many candidates go in several.
constexpr size_t kCheckBatchBytes = size_t{16} << 20;

StatusOr<v1::Program> ReadReference(const Options& options) {
  SourceOptions sources = options.sources;
  sources.paths = {options.reference};
  std::vector<v1::Program> programs;
  std::string cause = "it must hold one program";
  RETURN_IF_ERROR(
      ReadSources(sources, options.limits,
                  {[&](v1::Program program, const std::string& /*place*/) {
                     programs.push_back(std::move(program));
                     return OkStatus();
                   },
                   [&](const std::string& /*path*/, const std::string& why) {
                     cause = why;
                   },
                   [] {}}));
  if (programs.size() == 1) return programs.front();
  return FailedPrecondition("--reference {}: {}", options.reference, cause);
}

v1::Row BriefVerdict(const v1::CandidateVerdict& verdict) {
  std::string note(FirstErrorLine(verdict.detail()));
  if (verdict.verdict() == v1::MISMATCH)
    note = fmt::format("seed {}: {}", verdict.seed(), note);
  if (verdict.verdict() == v1::MATCH && note.empty() &&
      verdict.memory_check() == v1::Result::SAMPLED)
    note = "memory was checked by sample";
  return RowBuilder()
      .Integer(verdict.id())
      .Text(std::filesystem::path(verdict.path()).filename())
      .Text(ShortDeviceName(verdict.opencl_env()))
      .Text(verdict.requested_size())
      .Field(verdict, verdict.verdict() == v1::FAILED ? "outcome" : "verdict")
      .Field(verdict, "reference_time_ns")
      .Field(verdict, "candidate_time_ns")
      .Text(verdict.has_speedup() ? fmt::format("{:.3g}x", verdict.speedup())
                                  : "")
      .Text(verdict.has_speedup_low()
                ? fmt::format("{:.3g} to {:.3g}", verdict.speedup_low(),
                              verdict.speedup_high())
                : "")
      .Text(note.empty() ? " " : note)
      .row();
}

class CheckRun {
 public:
  CheckRun(const Invocation& call, v1::CheckRequest request)
      : call_(call),
        format_(call.options.format),
        request_(std::move(request)) {}

  Status Add(v1::Program candidate, const std::string& place) {
    bytes_ += candidate.ByteSizeLong();
    *request_.add_candidates() = std::move(candidate);
    places_.push_back(place);
    return bytes_ < kCheckBatchBytes ? OkStatus() : Flush();
  }

  void Reject(const std::string& place, const std::string& why) {
    ++rejected_;
    Say(fmt::format("rejected {}: {}", place, why));
  }

  Status Flush() {
    if (places_.empty()) return OkStatus();
    Progress progress("verdicts");
    const auto see = [&](const v1::CheckEvent& event) {
      if (!event.added().rejection().empty())
        Reject(places_.at(static_cast<size_t>(event.added().index())),
               event.added().rejection());
      if (event.has_judged()) See(event.judged());
      progress.Update(verdicts_, 0);
    };
    const Status status =
        call_.client.Check(request_, see, call_.signals.StopOnSignal());
    for (const auto& [index, row] : std::exchange(held_, {}))
      printer_->Add(row);
    request_.clear_candidates();
    places_.clear();
    bytes_ = 0;
    return status;
  }

  StatusOr<ExitCode> Finish(const Status& status) {
    if (printer_) printer_->Finish();
    RETURN_IF_ERROR(status);
    if (verdicts_ == 0 && rejected_ == 0) return NotFound("found no candidate");
    Say(fmt::format("{} of {} a match.", matches_,
                    Count(verdicts_, "verdict is", "verdicts are")));
    if (call_.options.strict && (matches_ < verdicts_ || rejected_ > 0))
      return FailedPrecondition(
          "--fail-unless-match: not every candidate matches");
    return rejected_ > 0 ? kSomeRejected : kDone;
  }

 private:
  void See(const v1::JudgedCandidate& judged) {
    const bool table = format_ == Format::kTable;
    if (!printer_) {
      printer_.emplace(
          format_,
          table ? std::vector<std::string>{"id", "candidate", "device", "size",
                                           "verdict", "reference_ns", "time_ns",
                                           "speedup", "interval", "note"}
                : FieldNames(*v1::CandidateVerdict::descriptor()));
    }
    ++verdicts_;
    if (judged.verdict().verdict() == v1::MATCH) ++matches_;
    if (table) {
      held_.emplace(judged.index(), BriefVerdict(judged.verdict()));
      return;
    }
    ShowProgress("");
    printer_->Add(RowBuilder().Fields(judged.verdict()).row());
    std::fflush(stdout);
  }

  const Invocation& call_;
  Format format_;
  v1::CheckRequest request_;
  std::vector<std::string> places_;
  size_t bytes_ = 0;
  std::optional<RowPrinter> printer_;
  // A table is in the order of the candidates; other formats stream.
  std::multimap<int, v1::Row> held_;
  int64_t verdicts_ = 0;
  int64_t matches_ = 0;
  int64_t rejected_ = 0;
};

}  // namespace

StatusOr<ExitCode> CheckCommand(const Invocation& call) {
  const Options& options = call.options;
  v1::CheckRequest request = options.check;
  ASSIGN_OR_RETURN(const v1::DriveRequest drive, DriveRequestOf(options));
  *request.mutable_settings() = drive.settings();
  ASSIGN_OR_RETURN(*request.mutable_reference(), ReadReference(options));
  v1::LaunchSpec own;
  if (!options.candidate_launch_file.empty()) {
    ASSIGN_OR_RETURN(own, OwnLaunchOf(ReadLaunchFile(
                              options.candidate_launch_file, options.limits)));
  }
  CheckRun run(call, std::move(request));
  const Status read =
      ReadSources(options.sources, options.limits,
                  {[&](v1::Program candidate, const std::string& place) {
                     if (!candidate.has_launch())
                       *candidate.mutable_launch() = own;
                     return run.Add(std::move(candidate), place);
                   },
                   [&](const std::string& place, const std::string& why) {
                     run.Reject(place, why);
                   },
                   [] {}});
  return run.Finish(read.ok() ? run.Flush() : read);
}

}  // namespace clharvest
