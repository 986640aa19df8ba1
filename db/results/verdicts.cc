#include "db/results/verdicts.h"

#include "db/message_rows.h"
#include "db/results/launch_plans.h"

namespace clharvest {

int64_t StoreVerdict(Connection& connection,
                     const v1::CandidateVerdict& verdict,
                     const std::string& uid, std::optional<int64_t> record_id) {
  NamedValues columns = ColumnsOf(verdict, {"id", "plan", "created_at"});
  if (verdict.has_plan())
    columns.emplace_back("plan_id", StorePlan(connection, verdict.plan()));
  if (record_id) {
    columns.insert(columns.end(), {{"uid", uid},
                                   {"record_id", *record_id},
                                   {"created_at", verdict.created_at()}});
  }
  return InsertRow(connection, "verdict", columns);
}

v1::CandidateVerdict LoadVerdict(Connection& connection, int64_t id) {
  Rows row = connection.Select(
      "SELECT v.*, p.plan FROM verdict v LEFT JOIN launch_plan p ON p.id = "
      "v.plan_id WHERE v.id = ?",
      {id});
  if (!row.Next()) throw std::runtime_error("a verdict is missing");
  v1::CandidateVerdict verdict;
  ReadMessage(row, verdict);
  return verdict;
}

}  // namespace clharvest
