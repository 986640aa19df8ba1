#include "db/results/attempts.h"

#include <algorithm>

namespace clharvest {

int64_t NextAttemptNumber(const std::vector<Attempt>& attempts,
                          const std::string& scope, const std::string& series) {
  int64_t highest = 0;
  for (const Attempt& attempt : attempts) {
    if (series == scope || attempt.series == scope ||
        attempt.series == series) {
      highest = std::max(highest, attempt.number);
    }
  }
  return highest + 1;
}

std::vector<Attempt> LoadAttempts(Connection& connection, int64_t kernel_id,
                                  const std::string& scope) {
  Rows rows = connection.Select(
      "SELECT r.id, r.series, r.attempt, r.outcome, r.hostname, a.superseded, "
      "r.job_id, r.run_count, r.judged, r.limit_name, r.limit_value, "
      "r.broke_device "
      "FROM result r JOIN attempts a ON a.id = r.id "
      "WHERE r.static_features_id = ? AND r.scope = ? ORDER BY r.attempt",
      {kernel_id, scope});
  std::vector<Attempt> attempts;
  while (rows.Next()) {
    v1::Outcome outcome = v1::OUTCOME_UNSPECIFIED;
    v1::Outcome_Parse(rows.Text(3), &outcome);
    attempts.push_back({rows.Integer(0), rows.Text(1), rows.Integer(2), outcome,
                        rows.Text(4), rows.Integer(5) != 0, rows.Integer(6),
                        rows.Integer(7) != 0, rows.Integer(8) != 0,
                        rows.Text(9), rows.Real(10), rows.Integer(11) != 0});
  }
  return attempts;
}

const Attempt* StandingAttempt(const std::vector<Attempt>& attempts,
                               const std::string& scope,
                               const std::string& series,
                               const std::string& hostname) {
  const Attempt* standing = nullptr;
  for (const Attempt& attempt : attempts) {
    if (attempt.series != series && attempt.series != scope) continue;
    // Another host's later attempt does not undo the work asked of this one.
    const bool counts = hostname.empty() ? !attempt.superseded
                                         : attempt.hostname == hostname &&
                                               (!attempt.superseded ||
                                                attempt.series == series);
    if (counts && (standing == nullptr || attempt.judged || !standing->judged))
      standing = &attempt;
  }
  return standing;
}

}  // namespace clharvest
