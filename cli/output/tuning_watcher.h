// Prints the variants of one tuning job, for `tune` and for `jobs follow`.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "cli/client.h"
#include "cli/output/progress.h"

namespace clharvest {

class TuningWatcher {
 public:
  // Without `print_rows`, it shows only the progress and the winners.
  TuningWatcher(Format format, bool print_rows)
      : format_(format), print_rows_(print_rows) {}

  void See(const v1::JobStarted& started);
  void See(const v1::CandidateVerdict& verdict);

  // Prints each variant's last verdict, best first, and then the winners. Call
  // it after a failure too.
  void Finish();

 private:
  // A tuning's number, the device with its runtime_digest, and the size.
  using Round = std::tuple<int, std::string, std::string, std::string>;

  Format format_;
  bool print_rows_;
  std::optional<Progress> progress_;
  int64_t done_ = 0;
  int64_t total_ = 0;
  // Each round's verdicts, by variant.
  std::map<Round, std::map<int, v1::CandidateVerdict>> rounds_;
};

// Writes the tuning job's T4 file.
Status SaveT4File(Client& client, int64_t job_id, const std::string& path);

}  // namespace clharvest
