#include "db/imports/merged_results.h"

#include "db/results/attempts.h"
#include "db/results/result_key.h"
#include "db/results/results.h"

namespace clharvest {
namespace {

void Renumber(Connection& connection, int64_t kernel_id,
              const std::string& scope) {
  std::vector<std::pair<int64_t, std::string>> rows;
  {
    Rows ordered = connection.Select(
        "SELECT id, series FROM result WHERE static_features_id = ? AND "
        "scope = ? ORDER BY created_at, uid",
        {kernel_id, scope});
    while (ordered.Next())
      rows.emplace_back(ordered.Integer(0), ordered.Text(1));
  }
  // Keys are unique at every step, so the old ones are given up first.
  connection.Execute(
      "UPDATE result SET key = id WHERE static_features_id = ? AND scope = ?",
      {kernel_id, scope});
  std::vector<Attempt> earlier;
  for (const auto& [id, series] : rows) {
    const int64_t number = NextAttemptNumber(earlier, scope, series);
    earlier.push_back({id, series, number});
    connection.Execute("UPDATE result SET attempt = ?, key = ? WHERE id = ?",
                       {number, ResultKey(kernel_id, series, number), id});
  }
}

}  // namespace

void StoreMergedResult(Connection& connection, v1::Result result,
                       const std::vector<v1::Sample>& samples,
                       const std::string& uid, int64_t record_id) {
  const ResultPlace place{ScopeOf(result), SeriesOf(result), uid, record_id};
  const bool out_of_order =
      connection
          .SelectInteger(
              "SELECT 1 FROM result WHERE static_features_id = ?1 AND scope = "
              "?2 "
              "AND (series IN (?2, ?3) OR ?2 = ?3) "
              "AND (attempt >= ?4 OR created_at >= ?5)",
              {result.static_features_id(), place.scope, place.series,
               result.attempt(), result.created_at()})
          .has_value();
  if (out_of_order) result.set_attempt(0);
  InsertResult(connection, result, place, samples);
  if (out_of_order) {
    Renumber(connection, result.static_features_id(), place.scope);
  }
}

}  // namespace clharvest
