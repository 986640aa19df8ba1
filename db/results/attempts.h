// Decides which of a kernel's stored attempts stands for a launch, and which
// number a new attempt gets. result_key.h gives the rule, and the view
// `attempts` applies it in its column `superseded`. This is the only code that
// builds on that column.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "clharvest/v1/result.pb.h"
#include "db/connection.h"

namespace clharvest {

// The fields of a stored result that decide what work is left.
struct Attempt {
  int64_t result_id = 0;
  std::string series;
  int64_t number = 0;
  v1::Outcome outcome = v1::OUTCOME_UNSPECIFIED;
  std::string hostname;
  bool superseded = false;
  int64_t job_id = 0;
  bool timed = false;
  // True if the outcome is a finding on the kernel's accesses or output, and
  // not a failure such as a crash.
  bool judged = false;
  // The limit that ended the attempt, as in v1::Result.
  std::string limit_name;
  double limit_value = 0;
  bool broke_device = false;
};

// Returns the number that a new attempt in `series` needs in order to replace
// those in `attempts`.
int64_t NextAttemptNumber(const std::vector<Attempt>& attempts,
                          const std::string& scope, const std::string& series);

// Returns the kernel's attempts in the scope, in the order of their numbers.
std::vector<Attempt> LoadAttempts(Connection& connection, int64_t kernel_id,
                                  const std::string& scope);

// Returns the attempt that stands for `series`, or null. If `hostname` is not
// empty, only the attempts of that machine count.
const Attempt* StandingAttempt(const std::vector<Attempt>& attempts,
                               const std::string& scope,
                               const std::string& series,
                               const std::string& hostname);

// Several results can stand for one launch, if they were asked for with other
// settings. Comparisons and data sets take the one for which this is greatest:
// it has the most runs, and is the latest of those.
inline std::tuple<int64_t, int64_t> Preference(const v1::Result& result) {
  return {result.run_count(), result.id()};
}

}  // namespace clharvest
