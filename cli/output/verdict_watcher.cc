#include "cli/output/verdict_watcher.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "base/strings.h"
#include "cli/output/terminal.h"
#include "model/device_name.h"
#include "model/launch/launch_size.h"

namespace clharvest {
namespace {

v1::Row BriefVerdict(const v1::CandidateVerdict& verdict) {
  RowBuilder row;
  row.Integer(verdict.id())
      .Text(std::filesystem::path(verdict.path()).filename())
      .Text(ShortDeviceName(verdict.opencl_env()))
      .Text(SizeOfVerdict(verdict))
      .Field(verdict, verdict.verdict() == v1::FAILED ? "outcome" : "verdict")
      .Field(verdict, "reference_time_ns")
      .Field(verdict, "candidate_time_ns");
  return AddSpeedUpAndNote(verdict, row).row();
}

}  // namespace

std::string SizeOfVerdict(const v1::CandidateVerdict& verdict) {
  return verdict.requested_size().starts_with("auto") && verdict.has_plan()
             ? ShapeName(verdict.plan().global_shape()) + "/" +
                   ShapeName(verdict.plan().local_shape())
             : verdict.requested_size();
}

RowBuilder& AddSpeedUpAndNote(const v1::CandidateVerdict& verdict,
                              RowBuilder& row) {
  std::string note(FirstErrorLine(verdict.detail()));
  if (verdict.verdict() == v1::MISMATCH && verdict.family().empty() &&
      verdict.shape().empty() && verdict.reference_id() != 0)
    note = fmt::format("seed {}: {}", verdict.seed(), note);
  if (verdict.verdict() == v1::MATCH && note.empty() &&
      verdict.memory_check() == v1::Result::SAMPLED)
    note = "memory was checked by sample";
  if (verdict.verdict() == v1::MATCH && !verdict.only_given_sizes() &&
      verdict.has_shapes_matched() && verdict.shapes_matched() == 0)
    note += (note.empty() ? "" : "; ") +
            std::string("no other shape could be tried");
  if (verdict.near_floor())
    note += (note.empty() ? "" : "; ") + std::string("near the launch floor");
  return row
      .Text(verdict.has_speedup() ? fmt::format("{:.3g}x", verdict.speedup())
                                  : "")
      .Text(verdict.has_speedup_low()
                ? fmt::format("{:.3g} to {:.3g}", verdict.speedup_low(),
                              verdict.speedup_high())
                : "")
      .Text(note.empty() ? " " : note);
}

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
  ++counts_[judged.verdict().verdict()];
  if (judged.verdict().has_speedup())
    speedups_.push_back(judged.verdict().speedup());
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
  if (verdicts_ > 0) SumUp();
  timing_notes_.Finish();
}

void VerdictWatcher::SumUp() const {
  std::vector<std::string> others;
  for (const auto& [verdict, count] : counts_) {
    if (verdict != v1::MATCH)
      others.push_back(
          fmt::format("{} {}", count, v1::CheckVerdict_Name(verdict)));
  }
  Say(fmt::format("{} of {} a match{}{}.", matches(),
                  Count(verdicts_, "verdict is", "verdicts are"),
                  others.empty() ? "" : "; ", Join(others, ", ")));
  // Against arrays there are no speed-ups.
  if (verdicts_ == 1 || std::ssize(speedups_) < matches()) return;
  const auto fast = [&](double least) {
    return static_cast<double>(std::ranges::count_if(
               speedups_, [&](double speedup) { return speedup > least; })) /
           static_cast<double>(verdicts_);
  };
  Say(
      fmt::format("The share that match and are over p times as fast: fast_0 "
                  "{:.2f}, fast_1 {:.2f}, fast_2 {:.2f}.",
                  fast(0), fast(1), fast(2)));
}

}  // namespace clharvest
