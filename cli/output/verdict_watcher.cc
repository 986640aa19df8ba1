#include "cli/output/verdict_watcher.h"

#include <cstdio>
#include <filesystem>

#include "base/strings.h"
#include "cli/output/terminal.h"
#include "model/device_name.h"
#include "model/launch/launch_size.h"

namespace clharvest {
namespace {

v1::Row BriefVerdict(const v1::CandidateVerdict& verdict) {
  std::string note(FirstErrorLine(verdict.detail()));
  if (verdict.verdict() == v1::MISMATCH)
    note = fmt::format("seed {}: {}", verdict.seed(), note);
  if (verdict.verdict() == v1::MATCH && note.empty() &&
      verdict.memory_check() == v1::Result::SAMPLED)
    note = "memory was checked by sample";
  if (verdict.near_floor())
    note += (note.empty() ? "" : "; ") + std::string("near the launch floor");
  return RowBuilder()
      .Integer(verdict.id())
      .Text(std::filesystem::path(verdict.path()).filename())
      .Text(ShortDeviceName(verdict.opencl_env()))
      .Text(verdict.requested_size().starts_with("auto") && verdict.has_plan()
                ? ShapeName(verdict.plan().global_shape()) + "/" +
                      ShapeName(verdict.plan().local_shape())
                : verdict.requested_size())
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

}  // namespace

void VerdictWatcher::See(const v1::JobStarted& started) {
  for (const std::string& warning : started.warnings())
    Say("warning: " + warning);
  if (started.resumed())
    Say(fmt::format("Carrying on job {}.", started.job_id()));
  total_ = started.pending_launches() + started.stored_launches();
  progress_.emplace("verdicts").Update(0, total_);
}

void VerdictWatcher::See(const v1::JudgedCandidate& judged) {
  const bool table = format_ == Format::kTable;
  if (print_rows_ && !printer_) {
    printer_.emplace(
        format_,
        table ? std::vector<std::string>{"id", "candidate", "device", "size",
                                         "verdict", "reference_ns", "time_ns",
                                         "speedup", "interval", "note"}
              : FieldNames(*v1::CandidateVerdict::descriptor()));
  }
  ++verdicts_;
  timing_notes_.Note(judged.verdict());
  if (judged.verdict().verdict() == v1::MATCH) ++matches_;
  if (printer_ && table) {
    held_.emplace(judged.index(), BriefVerdict(judged.verdict()));
  } else if (printer_) {
    ShowProgress("");
    printer_->Add(RowBuilder().Fields(judged.verdict()).row());
    std::fflush(stdout);
  }
  if (progress_) progress_->Update(verdicts_, total_);
}

void VerdictWatcher::Finish() {
  progress_.reset();
  if (printer_) {
    for (const auto& [index, row] : held_) printer_->Add(row);
    printer_->Finish();
  }
  if (verdicts_ > 0)
    Say(fmt::format("{} of {} a match.", matches_,
                    Count(verdicts_, "verdict is", "verdicts are")));
  timing_notes_.Finish();
}

}  // namespace clharvest
