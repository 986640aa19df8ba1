#include "db/results/results.h"

#include "db/message_rows.h"
#include "db/results/launch_plans.h"
#include "db/results/packed_times.h"
#include "db/results/result_key.h"

namespace clharvest {

std::optional<int64_t> FindResult(Connection& connection, int64_t kernel_id,
                                  const std::string& series, int64_t attempt) {
  return connection.SelectInteger("SELECT id FROM result WHERE key = ?",
                                  {ResultKey(kernel_id, series, attempt)});
}

int64_t InsertResult(Connection& connection, const v1::Result& result,
                     const ResultPlace& place,
                     const std::vector<v1::Sample>& samples) {
  NamedValues columns =
      ColumnsOf(result, {"id", "created_at", "plan", "origin", "kernel_name",
                         "path", "build_options", "recorded_opencl_env",
                         "labels", "plan_digest", "near_floor"});
  columns.emplace_back("key", ResultKey(result.static_features_id(),
                                        place.series, result.attempt()));
  columns.emplace_back("scope", place.scope);
  columns.emplace_back("series", place.series);
  columns.emplace_back("uid", NullIfEmpty(place.uid));
  columns.emplace_back("record_id", OrNull(place.record_id));
  if (!result.created_at().empty()) {
    columns.emplace_back("created_at", result.created_at());
  }
  if (result.has_plan()) {
    columns.emplace_back("plan_id", StorePlan(connection, result.plan()));
  }
  const int64_t id = InsertRow(connection, "result", columns);
  if (!samples.empty()) {
    // Runs that made no transfers take the second form, so that theirs is NULL.
    std::string packed;
    if (result.has_transfer_time_ns()) {
      packed = PackSamples(samples);
    } else {
      for (const v1::Sample& sample : samples)
        AppendKernelTime(packed, sample.kernel_time_ns());
    }
    connection.Execute(
        "INSERT INTO sample_set (result_id, runs_before, times_ns) "
        "VALUES (?, 0, ?)",
        {id, packed});
  }
  return id;
}

std::optional<StoredResult> StoreResult(Connection& connection,
                                        v1::Result result,
                                        const std::vector<v1::Sample>& samples,
                                        bool for_one_host) {
  Rows kernel =
      connection.Select("SELECT hex(randomblob(16)) FROM kernel WHERE id = ?",
                        {result.static_features_id()});
  if (!kernel.Next()) return std::nullopt;
  const ResultPlace place{ScopeOf(result), SeriesOf(result), kernel.Text(0)};
  // A result that comes twice passes the same rows, and ends at its own.
  for (;; result.set_attempt(result.attempt() + 1)) {
    const std::optional<int64_t> taken =
        FindResult(connection, result.static_features_id(), place.series,
                   result.attempt());
    const std::optional<v1::Result> stored = LoadResult(
        connection,
        taken ? *taken : InsertResult(connection, result, place, samples));
    if (!stored) return std::nullopt;
    if (!taken || !for_one_host || stored->hostname() == result.hostname())
      return StoredResult{*stored, !taken};
  }
}

std::optional<v1::Result> LoadResult(Connection& connection, int64_t id) {
  Rows row = connection.Select(
      "SELECT a.*, s.origin, s.kernel_name, s.path, s.build_options, s.labels "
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
      "SELECT * FROM samples WHERE dynamic_features_id = ? LIMIT 100000", {id});
  while (samples.Next()) ReadMessage(samples, *details.add_samples());
  return details;
}

std::vector<int64_t> LoadKernelTimes(Connection& connection, int64_t id) {
  return connection.SelectIntegers(
      "SELECT kernel_time_ns FROM samples WHERE dynamic_features_id = ? LIMIT "
      "100000",
      {id});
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

}  // namespace clharvest
