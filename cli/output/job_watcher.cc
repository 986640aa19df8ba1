#include "cli/output/job_watcher.h"

#include <csignal>
#include <cstdio>
#include <map>
#include <tuple>

#include "base/strings.h"
#include "cli/output/progress.h"
#include "cli/output/result_rows.h"
#include "cli/output/row_printer.h"
#include "cli/output/terminal.h"
#include "cli/output/timing_notes.h"
#include "cli/output/tuning_watcher.h"
#include "cli/output/verdict_watcher.h"

namespace clharvest {
namespace {

// Follows one job: its progress, its rows and the closing count.
class JobWatcher {
 public:
  JobWatcher(const Options& options, bool print_rows)
      : options_(options), print_rows_(print_rows) {}

  void See(const v1::JobEvent& event) {
    if (event.has_started()) {
      started_ = event.started();
      for (const std::string& warning : started_->warnings()) {
        Say("warning: " + warning);
      }
      if (started_->resumed())
        Say(fmt::format("Carrying on job {}.", started_->job_id()));
      if (print_rows_) {
        printer_.emplace(options_.format, ResultColumns(options_.format));
      }
      if (started_->has_job_id()) {
        progress_.emplace("launches").Update(0, started_->pending_launches());
      }
    }
    if (event.has_result()) See(event.result());
    if (event.has_activity() && progress_)
      progress_->ShowActivity(event.activity());
    if (event.has_finished()) skipped_ = event.finished().skipped_launches();
  }

  // Also after a failure, to say what was done before it.
  void Finish() {
    progress_.reset();
    if (printer_) PrintHeld(*printer_);
    if (!started_) return;
    if (skipped_ > 0) {
      Say(
          fmt::format("Left pending after a timeout at a smaller size, or "
                      "after the kernel broke its device: {}.",
                      Count(skipped_, "launch", "launches")));
      if (counts_.empty()) return;
    }
    if (!started_->has_job_id() && counts_.empty()) {
      Say(started_->kernels() == 0
              ? "Nothing to do: no stored kernel with a source is selected."
              : "Nothing to do: all " +
                    Count(started_->stored_launches(), "launch", "launches") +
                    " have a result.");
      return;
    }
    // A job that is only followed does not name its devices.
    Say(started_->devices().empty()
            ? fmt::format("Job {} has {}.", started_->job_id(),
                          Count(stored_, "result"))
        : started_->has_job_id()
            ? fmt::format("Job {} added {}; {} already stored.",
                          started_->job_id(), Count(added_, "result"), stored_)
            : fmt::format("Nothing to run: {} already stored.",
                          Count(stored_, "result")));
    for (const auto& [outcome, count] : counts_) {
      Say(fmt::format("{:>8}  {}", count, v1::Outcome_Name(outcome)));
    }
    timing_notes_.Finish();
  }

  Status CheckFailOn() const {
    for (const v1::Outcome outcome : options_.fail_on) {
      if (counts_.contains(outcome)) {
        return FailedPrecondition("--fail-on {}: {}", v1::Outcome_Name(outcome),
                                  Count(counts_.at(outcome), "result"));
      }
    }
    return OkStatus();
  }

 private:
  void See(const v1::JobResult& event) {
    const v1::Result& result = event.result();
    ++counts_[result.outcome()];
    timing_notes_.Note(result);
    ++(event.already_stored() ? stored_ : added_);
    if (printer_) {
      v1::Row row = ResultRow(options_.format, result, event.already_stored());
      if (options_.format == Format::kTable) {
        held_.emplace(Rank{result.static_features_id(), result.opencl_env(),
                           result.gsize(), result.id()},
                      std::move(row));
      } else {
        ShowProgress("");
        printer_->Add(row);
        std::fflush(stdout);
      }
    }
    if (progress_) {
      progress_->Update(event.finished_launches(), event.total_launches());
    }
  }

  void PrintHeld(RowPrinter& printer) {
    for (const auto& [rank, row] : held_) printer.Add(row);
    printer.Finish();
  }

  // A table is sorted by kernel, device and size; other formats stream.
  using Rank = std::tuple<int64_t, std::string, int64_t, int64_t>;

  const Options& options_;
  bool print_rows_;
  std::optional<v1::JobStarted> started_;
  std::optional<RowPrinter> printer_;
  std::optional<Progress> progress_;
  std::map<Rank, v1::Row> held_;
  std::map<v1::Outcome, int64_t> counts_;
  TimingNotes timing_notes_;
  int64_t added_ = 0;
  int64_t stored_ = 0;
  int64_t skipped_ = 0;
};

}  // namespace

Status WatchJob(const Options& options, bool print_rows, const JobCall& call) {
  // The job goes on if whoever reads its rows stops; main() reports that.
  std::signal(SIGPIPE, SIG_IGN);
  JobWatcher watcher(options, print_rows);
  // The first event says whether the job is a check or a tuning.
  std::optional<VerdictWatcher> verdicts;
  std::optional<TuningWatcher> variants;
  const Status status = call([&](const v1::JobEvent& event) {
    if (event.started().kind() == v1::Job::CHECK)
      verdicts.emplace(options.format, print_rows).See(event.started());
    if (event.started().kind() == v1::Job::TUNE)
      variants.emplace(options.format, print_rows).See(event.started());
    if (!verdicts && !variants) return watcher.See(event);
    if (event.has_judged() && verdicts) verdicts->See(event.judged());
    if (event.has_judged() && variants) variants->See(event.judged().verdict());
  });
  if (verdicts) verdicts->Finish();
  if (variants) variants->Finish();
  watcher.Finish();
  return status.ok() ? watcher.CheckFailOn() : status;
}

void SayDetached(const v1::JobStarted& started, std::string_view unit,
                 std::string_view units) {
  if (!started.has_job_id()) return Say("Nothing to do.");
  Say(fmt::format(
      "The server has {} to do; `clharvest jobs follow {}` shows them.",
      Count(started.pending_launches(), unit, units), started.job_id()));
  Print(fmt::format("{}\n", started.job_id()));
}

}  // namespace clharvest
