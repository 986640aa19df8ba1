// Prints the verdicts of one check job, for `check` and for `jobs follow`.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "cli/output/progress.h"
#include "cli/output/row_printer.h"
#include "cli/output/timing_notes.h"

namespace clharvest {

// Adds the cells speedup, interval and note of a table for people.
RowBuilder& AddSpeedUpAndNote(const v1::CandidateVerdict& verdict,
                              RowBuilder& row);

// Returns the size that was asked for, or what an automatic one came to.
std::string SizeOfVerdict(const v1::CandidateVerdict& verdict);

class VerdictWatcher {
 public:
  // Without `print_rows`, it shows only the progress and the closing count.
  VerdictWatcher(Format format, bool print_rows)
      : format_(format), print_rows_(print_rows) {}

  void See(const v1::JobStarted& started);
  void See(const v1::JudgedCandidate& judged);

  // Prints what is held back, and the closing count. Call it after a failure
  // too, to show what was done before it.
  void Finish();

  int64_t verdicts() const { return verdicts_; }
  int64_t matches() const {
    return counts_.contains(v1::MATCH) ? counts_.at(v1::MATCH) : 0;
  }

 private:
  void SumUp() const;

  Format format_;
  bool print_rows_;
  std::optional<RowPrinter> printer_;
  std::optional<Progress> progress_;
  // A table is printed at the end, in the order of the candidates. Other
  // formats stream.
  std::multimap<int, v1::Row> held_;
  int64_t total_ = 0;
  TimingNotes timing_notes_;
  int64_t verdicts_ = 0;
  std::map<v1::CheckVerdict, int64_t> counts_;
  // Of the matches that were timed against a reference.
  std::vector<double> speedups_;
};

}  // namespace clharvest
