#include "db/schema/migrations.h"

#include <sqlite3.h>

#include "db/connection.h"
#include "model/launch/plan_digest.h"
#include "model/message_fields.h"

namespace clharvest {
namespace {

// The SQL function digest_of_plan(JSON). It is NULL for a plan that is damaged.
void DigestOfPlan(sqlite3_context* call, int /*count*/,
                  sqlite3_value** arguments) {
  const auto* json =
      reinterpret_cast<const char*>(sqlite3_value_text(arguments[0]));
  v1::LaunchPlan plan;
  if (json != nullptr && FromJson(json, plan))
    sqlite3_result_text(call, PlanDigest(plan).c_str(), -1, SQLITE_TRANSIENT);
}

}  // namespace

StatusOr<int64_t> SchemaVersion(Connection& connection, int64_t latest) {
  // One statement, so that all three come from one state of the file.
  Rows marks = connection.Select(
      "SELECT application_id, user_version, "
      "(SELECT count(*) FROM sqlite_schema) "
      "FROM pragma_application_id, pragma_user_version");
  marks.Next();
  const int64_t application = marks.Integer(0);
  const int64_t version = marks.Integer(1);
  if (application == 0 && version == 0 && marks.Integer(2) == 0) return 0;
  if (application != kApplicationId || version < 1) {
    return FailedPrecondition(
        "it is another program's SQLite database, not clharvest's");
  }
  if (version > latest) {
    return FailedPrecondition(
        "a newer clharvest wrote it: its schema version is {}, and this one "
        "reads up to {}",
        version, latest);
  }
  return version;
}

Status Migrate(Connection& connection,
               const std::vector<std::string>& scripts) {
  const auto latest = static_cast<int64_t>(scripts.size());
  ASSIGN_OR_RETURN(const int64_t found, SchemaVersion(connection, latest));
  if (found == latest) return OkStatus();
  sqlite3_create_function(connection.handle(), "digest_of_plan", 1, SQLITE_UTF8,
                          nullptr, DigestOfPlan, nullptr, nullptr);
  // A script that rebuilds a table must not set off cascading deletes.
  connection.Execute("PRAGMA foreign_keys = OFF");
  return connection.InTransaction("BEGIN IMMEDIATE", [&]() -> Status {
    // Another process may have got here first.
    ASSIGN_OR_RETURN(int64_t version, SchemaVersion(connection, latest));
    for (; version < latest; ++version) {
      connection.ExecuteScript(scripts[static_cast<size_t>(version)]);
    }
    if (connection.Select("PRAGMA foreign_key_check").Next()) {
      return DataLoss("upgrading it would leave dangling references");
    }
    connection.ExecuteScript(
        fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                    kApplicationId, latest));
    return OkStatus();
  });
}

}  // namespace clharvest
