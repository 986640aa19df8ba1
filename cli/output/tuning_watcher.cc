#include "cli/output/tuning_watcher.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/strings.h"
#include "cli/output/output_path.h"
#include "cli/output/terminal.h"
#include "cli/output/verdict_watcher.h"
#include "model/device_name.h"
#include "model/launch/launch_size.h"
#include "model/launch/workload.h"

namespace clharvest {
namespace {

using Verdict = v1::CandidateVerdict;

// Returns text such as "TILE=16 UNROLL=4".
std::string ParametersOf(const Verdict& verdict) {
  std::vector<std::string> words;
  const auto values =
      nlohmann::ordered_json::parse(verdict.parameters(), nullptr, false);
  for (const auto& [name, value] : values.items())
    words.push_back(
        name + "=" +
        (value.is_string() ? value.get<std::string>() : value.dump()));
  return Join(words, " ");
}

std::string NameOfVariant(const Verdict& verdict) {
  const std::string parameters = ParametersOf(verdict);
  if (verdict.group_shape().empty())
    return parameters.empty() ? "the runtime's own group" : parameters;
  return parameters.empty()
             ? "a group of " + verdict.group_shape()
             : parameters + " in groups of " + verdict.group_shape();
}

// The variants differ in their groups, so only the range says where they ran.
std::string RangeOfRound(const std::vector<Verdict>& ranked) {
  const Verdict& best = ranked.front();
  const std::string& size = best.requested_size();
  return size.starts_with("auto") && best.verdict() == v1::MATCH
             ? ShapeName(StepOf(best.plan(), 0).global_shape())
             : size.substr(0, size.find('/'));
}

v1::Row BriefVariant(const Verdict& verdict, const std::string& range) {
  RowBuilder row;
  row.Integer(verdict.id())
      .Text(verdict.kernel_name())
      .Text(ShortDeviceName(verdict.opencl_env()))
      .Text(range)
      .Text(ParametersOf(verdict))
      .Text(verdict.group_shape())
      .Field(verdict, verdict.verdict() == v1::MATCH ? "standing"
                      : verdict.verdict() == v1::FAILED &&
                              verdict.outcome() != v1::OUTCOME_UNSPECIFIED
                          ? "outcome"
                          : "verdict")
      .Field(verdict, "candidate_time_ns");
  return AddSpeedUpAndNote(verdict, row).row();
}

void SayWinner(const std::vector<Verdict>& ranked) {
  const Verdict& best = ranked.front();
  const auto count = [&](const auto& holds) {
    return std::ranges::count_if(ranked, holds);
  };
  const int64_t rejected =
      count([](const Verdict& one) { return one.verdict() != v1::MATCH; });
  std::string text =
      fmt::format("{} at {} on {}: ",
                  best.kernel_name().empty() ? best.path() : best.kernel_name(),
                  RangeOfRound(ranked), ShortDeviceName(best.opencl_env()));
  if (best.standing() != Verdict::WINNER) {
    text += best.verdict() == v1::MATCH ? "there is no winner yet."
                                        : "no variant is right.";
  } else {
    text += fmt::format(
        "the best is {}, at {} and {:.3g}x the reference's speed",
        NameOfVariant(best),
        ReadableDuration(static_cast<double>(best.candidate_time_ns())),
        best.speedup());
    text += best.has_speedup_low()
                ? fmt::format(" ({:.3g} to {:.3g}).", best.speedup_low(),
                              best.speedup_high())
                : ".";
  }
  if (rejected > 0)
    text +=
        fmt::format(" {} of {} rejected.", rejected,
                    Count(std::ssize(ranked), "variant is", "variants are"));
  std::vector<std::string> tied;
  for (const Verdict& one : ranked) {
    if (one.standing() == Verdict::TIED) tied.push_back(NameOfVariant(one));
  }
  if (!tied.empty()) text += "\n  It ties with " + Join(tied, "; ") + ".";
  if (best.standing() == Verdict::WINNER && best.has_race())
    text += "\n  It has a data race, as has the reference.";
  if (best.has_speedup_high() && best.speedup_high() < 1)
    text += "\n  The reference is faster than every variant.";
  if (const int64_t shaped =
          count([](const Verdict& one) { return !one.shape().empty(); });
      shaped > 0)
    text += fmt::format(
        "\n  {} at another shape; --only-given-sizes does not ask for those.",
        Count(shaped, "variant fails", "variants fail"));
  if (2 * count([](const Verdict& one) {
        return one.verdict() == v1::MISMATCH && one.shape().empty();
      }) >
      std::ssize(ranked))
    text +=
        "\n  Most variants differ from the reference, so see whether that is "
        "right.";
  Say(text);
}

}  // namespace

void TuningWatcher::See(const v1::JobStarted& started) {
  for (const std::string& warning : started.warnings())
    Say("warning: " + warning);
  if (started.resumed())
    Say(fmt::format("Carrying on job {}.", started.job_id()));
  total_ = started.pending_launches() + started.stored_launches();
  progress_.emplace("variants").Update(0, total_);
}

void TuningWatcher::See(const Verdict& verdict) {
  auto& round = rounds_[{verdict.tuning(), verdict.opencl_env(),
                         verdict.runtime_digest(), verdict.requested_size()}];
  const bool is_new = round.insert_or_assign(verdict.variant(), verdict).second;
  if (is_new || verdict.standing() == Verdict::WINNER) ++done_;
  if (progress_) progress_->Update(done_, std::max(done_, total_));
}

void TuningWatcher::Finish() {
  progress_.reset();
  if (rounds_.empty()) return;
  const bool table = format_ == Format::kTable;
  RowPrinter printer(
      format_,
      table ? std::vector<std::string>{"id", "kernel", "device", "size",
                                       "parameters", "group", "standing",
                                       "time_ns", "speedup", "interval", "note"}
            : FieldNames(*Verdict::descriptor()));
  TimingNotes notes;
  std::vector<std::vector<Verdict>> rankings;
  for (auto& [round, verdicts] : rounds_) {
    std::vector<Verdict>& ranked = rankings.emplace_back();
    for (auto& [variant, verdict] : verdicts)
      ranked.push_back(std::move(verdict));
    std::ranges::stable_sort(ranked, std::greater(), [](const Verdict& one) {
      return std::pair(one.standing(), one.speedup());
    });
    for (const Verdict& verdict : ranked) {
      notes.Note(verdict);
      if (print_rows_)
        printer.Add(table ? BriefVariant(verdict, RangeOfRound(ranked))
                          : RowBuilder().Fields(verdict).row());
    }
  }
  printer.Finish();
  std::ranges::for_each(rankings, SayWinner);
  notes.Finish();
}

Status SaveT4File(Client& client, int64_t job_id, const std::string& path) {
  OutputFile out(path);
  RETURN_IF_ERROR(client.ExportTuning(
      job_id,
      [&](const v1::ReportPiece& piece) { out.Append(piece.content()); }));
  return out.status();
}

}  // namespace clharvest
