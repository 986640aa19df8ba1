#include "db/kernels/feature_tables.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "db/queries/query.h"

namespace clharvest {
namespace {

// The rows that have vectors, with the key of each.
std::string_view SubjectsOf(const v1::FeatureSpace& space) {
  if (!space.per_launch()) {
    return R"sql((
      SELECT id, program_id, kernel_name, origin, path, labels, '' AS plan_digest
      FROM kernel WHERE program_id NOT NULL AND kernel_name NOT NULL))sql";
  }
  return R"sql((
    SELECT d.id, d.static_features_id, d.gsize, d.wgsize, k.program_id,
      k.kernel_name, k.origin, k.path, k.labels, p.digest AS plan_digest
    FROM dynamic_features d
    JOIN result r ON r.id = d.id
    JOIN launch_plan p ON p.id = r.plan_id
    JOIN kernel k ON k.id = d.static_features_id
    WHERE d.memory_check NOT NULL AND k.program_id NOT NULL))sql";
}

std::string_view IdColumnOf(const v1::FeatureSpace& space) {
  return space.per_launch() ? "dynamic_features_id" : "static_features_id";
}

}  // namespace

void DefineFeatureTable(Connection& connection, const v1::FeatureSpace& space) {
  std::string features;
  for (int i = 0; i < space.columns_size(); ++i)
    features +=
        fmt::format("v.features ->> {} AS \"{}\", ", i, space.columns(i));
  connection.ExecuteScript(fmt::format(
      "CREATE TEMP VIEW \"{0}\" AS SELECT s.id AS {1}, {2} s.origin, s.path, "
      "s.kernel_name, {3} v.error, v.extractor_version, s.labels "
      "FROM {4} s LEFT JOIN feature_vector v ON v.program_id = s.program_id "
      "AND v.kernel_name = s.kernel_name "
      "AND v.space = '{0}' AND v.plan_digest = s.plan_digest AND "
      "v.extractor_version = '{5}'",
      space.name(), IdColumnOf(space),
      space.per_launch() ? "s.static_features_id, s.gsize, s.wgsize," : "",
      features, SubjectsOf(space), space.extractor_version()));
}

StatusOr<std::vector<int64_t>> MissingVectors(Connection& connection,
                                              const v1::FeatureSpace& space,
                                              v1::QueryRequest request) {
  const auto is_computed = [&](const auto& use) {
    return use.column() == "error" || use.column() == "extractor_version" ||
           std::count(space.columns().begin(), space.columns().end(),
                      use.column()) > 0;
  };
  auto& filters = *request.mutable_filters();
  // Which rows come first may not be known until all are computed.
  if (std::any_of(filters.begin(), filters.end(), is_computed) ||
      !request.count_by().empty() ||
      std::any_of(request.order_by().begin(), request.order_by().end(),
                  is_computed)) {
    request.clear_limit();
    request.clear_order_by();
  }
  filters.erase(std::remove_if(filters.begin(), filters.end(), is_computed),
                filters.end());
  request.clear_count_by();
  request.clear_columns();
  request.add_columns(std::string(IdColumnOf(space)));
  request.add_columns("extractor_version");
  std::vector<int64_t> ids;
  const auto note = [&](const v1::RowBatch& batch) {
    for (const v1::Row& row : batch.rows()) {
      if (!row.values(1).has_text()) ids.push_back(row.values(0).integer());
    }
    return OkStatus();
  };
  RETURN_IF_ERROR(
      StreamQuery(connection, request, {note, [] { return false; }}));
  return ids;
}

void StoreVector(Connection& connection, const v1::FeatureSpace& space,
                 int64_t id, const worker::Features& features) {
  nlohmann::json values = nlohmann::json::array();
  for (const std::string& column : space.columns()) {
    if (features.texts().contains(column)) {
      values.push_back(features.texts().at(column));
    } else {
      values.push_back(features.counts().contains(column)
                           ? features.counts().at(column)
                           : 0);
    }
  }
  connection.Execute(
      fmt::format("INSERT OR REPLACE INTO feature_vector SELECT program_id, "
                  "kernel_name, ?, plan_digest, ?, ?, ? FROM {} WHERE id = ?",
                  SubjectsOf(space)),
      {space.name(), space.extractor_version(),
       features.error().empty() ? values.dump() : SqlValue(),
       NullIfEmpty(features.error()), id});
}

}  // namespace clharvest
