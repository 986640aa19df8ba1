#include "db/launch_plans.h"

#include <map>

#include "base/digest.h"
#include "base/launch_data.h"
#include "base/message_fields.h"

namespace clharvest {

int64_t StorePlan(Connection& connection, v1::LaunchPlan plan) {
  std::map<std::string, std::string> contents;
  for (v1::Fill::Data* data : DataOf(plan)) {
    contents[data->sha256()] = std::move(*data->mutable_content());
    data->clear_content();
  }
  const std::string json = ToJson(plan);
  const std::string digest = Sha256(json);
  if (const auto id = connection.SelectInteger(
          "SELECT id FROM launch_plan WHERE digest = ?", {digest})) {
    return *id;
  }
  const int64_t id = connection.Insert(
      "INSERT INTO launch_plan (digest, plan) VALUES (?, ?)", {digest, json});
  for (const auto& [sha256, content] : contents) {
    connection.Execute(
        "INSERT OR IGNORE INTO launch_data VALUES (?, CAST(? AS BLOB))",
        {sha256, content});
    connection.Execute("INSERT INTO plan_data VALUES (?, ?)", {id, sha256});
  }
  return id;
}

void LoadPlanData(Connection& connection, v1::LaunchPlan& plan) {
  for (v1::Fill::Data* data : DataOf(plan)) {
    Rows row = connection.Select(
        "SELECT content FROM launch_data WHERE sha256 = ?", {data->sha256()});
    if (!row.Next()) {
      throw std::runtime_error("the database lacks the data file of a plan");
    }
    data->set_content(row.Text(0));
  }
}

void DeleteUnusedPlans(Connection& connection) {
  connection.Execute(
      "DELETE FROM launch_plan WHERE NOT EXISTS "
      "(SELECT 1 FROM result WHERE plan_id = launch_plan.id)");
  connection.Execute(
      "DELETE FROM launch_data WHERE sha256 NOT IN (SELECT sha256 FROM "
      "plan_data)");
}

}  // namespace clharvest
