#include "db/results/verdicts.h"

#include "db/message_rows.h"
#include "db/results/launch_plans.h"

namespace clharvest {

int64_t StoreVerdict(Connection& connection,
                     const v1::CandidateVerdict& verdict,
                     const std::string& uid, std::optional<int64_t> record_id) {
  NamedValues columns =
      ColumnsOf(verdict, {"id", "reference_id", "plan", "reference_plan",
                          "created_at", "near_floor", "kernel_name"});
  columns.emplace_back("reference_id", StoredReferenceId(verdict));
  if (verdict.has_reference_plan())
    columns.emplace_back("reference_plan_id",
                         StorePlan(connection, verdict.reference_plan()));
  if (verdict.has_plan())
    columns.emplace_back("plan_id", StorePlan(connection, verdict.plan()));
  if (record_id) {
    columns.insert(columns.end(), {{"uid", uid},
                                   {"record_id", *record_id},
                                   {"created_at", verdict.created_at()}});
  }
  return InsertRow(connection, "verdict", columns);
}

bool HasVerdict(Connection& connection, int64_t id) {
  return connection.SelectInteger("SELECT 1 FROM verdict WHERE id = ?", {id})
      .has_value();
}

v1::CandidateVerdict LoadVerdict(Connection& connection, int64_t id) {
  Rows row = connection.Select(
      R"sql(
      SELECT v.*, p.plan, r.plan AS reference_plan, k.kernel_name
      FROM verdict v
      JOIN kernel k ON k.id = v.static_features_id
      LEFT JOIN launch_plan p ON p.id = v.plan_id
      LEFT JOIN launch_plan r ON r.id = v.reference_plan_id
      WHERE v.id = ?)sql",
      {id});
  if (!row.Next()) throw std::runtime_error("a verdict is missing");
  v1::CandidateVerdict verdict;
  ReadMessage(row, verdict);
  if (!verdict.expected_digest().empty()) verdict.clear_reference_id();
  return verdict;
}

bool IsVerdictWanted(Connection& connection,
                     const v1::CandidateVerdict& verdict) {
  return connection
      .SelectInteger(
          R"sql(
      SELECT 1 FROM kernel candidate, kernel reference
      WHERE candidate.id = ? AND reference.id = ? AND NOT EXISTS (
        SELECT 1 FROM verdict WHERE job_id = ? AND candidate_index = ?
          AND opencl_env = ? AND runtime_digest IS ? AND requested_size = ?))sql",
          {verdict.static_features_id(), StoredReferenceId(verdict),
           verdict.job_id(), int64_t{verdict.candidate_index()},
           verdict.opencl_env(), NullIfEmpty(verdict.runtime_digest()),
           verdict.requested_size()})
      .has_value();
}

std::map<int, int64_t> FindJobVerdicts(Connection& connection, int64_t job_id,
                                       const v1::Device& device,
                                       const std::string& requested_size,
                                       int first, int end) {
  Rows rows = connection.Select(
      "SELECT candidate_index, id FROM verdict WHERE job_id = ? AND "
      "opencl_env = ? AND runtime_digest IS ? AND requested_size = ? AND "
      "candidate_index >= ? AND candidate_index < ?",
      {job_id, device.name(), NullIfEmpty(device.runtime_digest()),
       requested_size, int64_t{first}, int64_t{end}});
  std::map<int, int64_t> ids;
  while (rows.Next()) ids[static_cast<int>(rows.Integer(0))] = rows.Integer(1);
  return ids;
}

}  // namespace clharvest
