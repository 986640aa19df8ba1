#include "db/results.h"

#include "base/digest.h"
#include "base/message_fields.h"
#include "db/message_rows.h"
#include "db/result_key.h"

namespace clharvest {
namespace {

int64_t StorePlan(Connection& connection, const v1::LaunchPlan& plan) {
  const std::string json = ToJson(plan);
  const std::string digest = Sha256(json);
  if (const auto id = connection.SelectInteger(
          "SELECT id FROM launch_plan WHERE digest = ?", {digest})) {
    return *id;
  }
  return connection.Insert(
      "INSERT INTO launch_plan (digest, plan) VALUES (?, ?)", {digest, json});
}

void StoreSamples(Connection& connection, int64_t result_id,
                  const std::vector<v1::Sample>& samples) {
  if (samples.empty()) return;
  std::string times;
  for (const v1::Sample& sample : samples) {
    times += fmt::format("{}[{},{}]", times.empty() ? '[' : ',',
                         sample.kernel_time_ns(), sample.transfer_time_ns());
  }
  connection.Execute(
      "INSERT INTO sample_set (result_id, times_ns) VALUES (?, ?)",
      {result_id, times + "]"});
}

}  // namespace

std::optional<StoredResult> StoreResult(
    Connection& connection, const v1::Result& result,
    const std::vector<v1::Sample>& samples) {
  if (!connection.SelectInteger("SELECT 1 FROM kernel WHERE id = ?",
                                {result.static_features_id()})) {
    return std::nullopt;
  }
  const std::string series = SeriesOf(result);
  const std::string key =
      ResultKey(result.static_features_id(), series, result.attempt());
  std::optional<int64_t> id =
      connection.SelectInteger("SELECT id FROM result WHERE key = ?", {key});
  const bool is_new = !id;
  if (!id) {
    NamedValues columns =
        ColumnsOf(result, {"id", "created_at", "plan", "origin", "kernel_name",
                           "path", "build_options", "import_id"});
    columns.emplace_back("key", key);
    columns.emplace_back("scope", ScopeOf(result));
    columns.emplace_back("series", series);
    if (result.has_plan()) {
      columns.emplace_back("plan_id", StorePlan(connection, result.plan()));
    }
    id = InsertRow(connection, "result", columns);
    StoreSamples(connection, *id, samples);
  }
  const std::optional<v1::Result> stored = LoadResult(connection, *id);
  return stored ? std::optional(StoredResult{*stored, is_new}) : std::nullopt;
}

std::vector<Attempt> LoadAttempts(Connection& connection, int64_t kernel_id,
                                  const std::string& scope) {
  Rows rows = connection.Select(
      "SELECT r.id, r.series, r.attempt, r.outcome, r.hostname, a.superseded "
      "FROM result r JOIN attempts a ON a.id = r.id "
      "WHERE r.static_features_id = ? AND r.scope = ? ORDER BY r.attempt",
      {kernel_id, scope});
  std::vector<Attempt> attempts;
  while (rows.Next()) {
    v1::Outcome outcome = v1::OUTCOME_UNSPECIFIED;
    v1::Outcome_Parse(rows.Text(3), &outcome);
    attempts.push_back({rows.Integer(0), rows.Text(1), rows.Integer(2), outcome,
                        rows.Text(4), rows.Integer(5) != 0});
  }
  return attempts;
}

std::optional<v1::Result> LoadResult(Connection& connection, int64_t id) {
  Rows row = connection.Select(
      "SELECT a.*, s.origin, s.kernel_name, s.path, s.build_options "
      "FROM attempts a JOIN static_features s ON s.id = a.static_features_id "
      "WHERE a.id = ?",
      {id});
  if (!row.Next()) return std::nullopt;
  v1::Result result;
  ReadMessage(row, result);
  return result;
}

StatusOr<v1::GetResultResponse> LoadResultDetails(Connection& connection,
                                                  int64_t id) {
  const std::optional<v1::Result> result = LoadResult(connection, id);
  if (!result) return NotFound("there is no result with id {}", id);
  v1::GetResultResponse details;
  *details.mutable_result() = *result;
  details.set_superseded(
      connection.SelectInteger("SELECT superseded FROM attempts WHERE id = ?",
                               {id}) == 1);
  Rows samples = connection.Select(
      "SELECT * FROM samples WHERE dynamic_features_id = ?", {id});
  while (samples.Next()) ReadMessage(samples, *details.add_samples());
  return details;
}

std::vector<v1::Result> LoadLatestResults(Connection& connection,
                                          int64_t kernel_id) {
  std::vector<v1::Result> results;
  Rows rows = connection.Select(
      "SELECT * FROM results WHERE static_features_id = ? ORDER BY id",
      {kernel_id});
  while (rows.Next()) ReadMessage(rows, results.emplace_back());
  return results;
}

void DeleteUnusedPlans(Connection& connection) {
  connection.Execute(
      "DELETE FROM launch_plan WHERE NOT EXISTS "
      "(SELECT 1 FROM result WHERE plan_id = launch_plan.id)");
}

}  // namespace clharvest
