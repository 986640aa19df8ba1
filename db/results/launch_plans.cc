#include "db/results/launch_plans.h"

#include "base/digest.h"
#include "model/launch/launch_data.h"
#include "model/launch/plan_digest.h"
#include "model/message_fields.h"

namespace clharvest {

int64_t StorePlan(Connection& connection, v1::LaunchPlan plan) {
  const std::vector<std::string> files = StoreData(connection, DataOf(plan));
  const std::string json = ToJson(plan);
  const std::string digest = Sha256(json);
  if (const auto id = connection.SelectInteger(
          "SELECT id FROM launch_plan WHERE digest = ?", {digest})) {
    return *id;
  }
  const int64_t id = connection.Insert(
      "INSERT INTO launch_plan (digest, plan, plan_digest) VALUES (?, ?, ?)",
      {digest, json, PlanDigest(plan)});
  for (const std::string& sha256 : files) {
    connection.Execute("INSERT OR IGNORE INTO plan_data VALUES (?, ?)",
                       {id, sha256});
  }
  return id;
}

void LoadPlanData(Connection& connection, v1::LaunchPlan& plan) {
  LoadData(connection, DataOf(plan));
}

void DeleteUnusedPlans(Connection& connection) {
  connection.Execute(
      "DELETE FROM launch_plan WHERE NOT EXISTS "
      "(SELECT 1 FROM result WHERE plan_id = launch_plan.id) AND NOT EXISTS "
      "(SELECT 1 FROM verdict WHERE plan_id = launch_plan.id) AND NOT EXISTS "
      "(SELECT 1 FROM verdict WHERE reference_plan_id = launch_plan.id) AND "
      "NOT EXISTS "
      "(SELECT 1 FROM reference_plan WHERE plan_id = launch_plan.id)");
  connection.Execute(
      "DELETE FROM launch_data WHERE sha256 NOT IN "
      "(SELECT sha256 FROM plan_data UNION SELECT sha256 FROM job_data "
      "UNION SELECT sha256 FROM own_launch_data)");
}

}  // namespace clharvest
