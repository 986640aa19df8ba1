#include "db/results/stored_plans.h"

#include <set>

#include "db/results/launch_plans.h"
#include "db/results/result_pairs.h"
#include "model/launch/launch_spec.h"
#include "model/message_fields.h"
#include "model/program/dialect.h"

namespace clharvest {

namespace {

std::string InputRuleName(const v1::DriveSettings& settings) {
  return FieldValue(settings,
                    *v1::DriveSettings::descriptor()->FindFieldByName("inputs"))
      .text();
}

}  // namespace

void StoreReferencePlan(Connection& connection, const worker::MadePlan& made,
                        const v1::DriveSettings& settings, int64_t job_id) {
  const v1::LaunchPlan& plan = made.planned().plan();
  connection.Execute(
      R"sql(
      INSERT INTO reference_plan (static_features_id, requested_size, seed, inputs,
        launch_digest, plan_id, planner_version, checked, job_id)
      SELECT id, ?, ?, ?, ?, ?, ?, ?, ? FROM kernel WHERE id = ?)sql",
      {made.requested_size(), plan.seed(), InputRuleName(settings),
       NullIfEmpty(LaunchDigest(settings.launch(), settings.hints())),
       StorePlan(connection, plan), made.planned().planner_version(),
       int64_t{plan.check().checked_items() > 0}, job_id, made.kernel_id()});
}

std::map<std::string, worker::Planned> LoadStoredPlans(
    Connection& connection, int64_t kernel_id,
    const v1::DriveSettings& settings, int64_t job_id, int64_t least_version) {
  // A search that launch-bytes cut short found no plan to keep, and nor did one
  // that ended in UNSUPPORTED_ARGUMENTS.
  Rows rows = connection.Select(
      R"sql(
      SELECT r.requested_size, r.planner_version, p.plan, p.id, r.misfit
      FROM (
        SELECT id, requested_size, seed, inputs, launch_digest, plan_id, planner_version,
          job_id, created_at, memory_check IS NOT 'NONE' AS checked, 1 AS of_result,
          CASE WHEN outcome = 'INVALID_DYNAMIC_PARAMS' AND plan_id IS NULL
            THEN detail END AS misfit
        FROM result WHERE static_features_id = ?1 AND limit_name IS NOT 'launch-bytes'
          AND outcome != 'UNSUPPORTED_ARGUMENTS'
        UNION ALL
        SELECT id, requested_size, seed, inputs, launch_digest, plan_id, planner_version,
          job_id, NULL, checked, 0, NULL
        FROM reference_plan WHERE static_features_id = ?1
      ) r LEFT JOIN launch_plan p ON p.id = r.plan_id
      WHERE coalesce(p.id, r.misfit) NOT NULL AND r.seed = ?2 AND r.inputs = ?3 AND r.launch_digest IS ?4
        AND (NOT ?5 OR r.job_id = ?6) AND +r.planner_version >= ?7
      ORDER BY r.checked DESC, r.of_result DESC, r.planner_version DESC,
        r.created_at DESC, r.id DESC)sql",
      {kernel_id, settings.seed(), InputRuleName(settings),
       NullIfEmpty(LaunchDigest(settings.launch(), settings.hints())),
       int64_t{settings.replan()}, job_id, least_version});
  std::map<std::string, worker::Planned> plans;
  std::set<std::pair<std::string, int64_t>> seen;
  while (rows.Next()) {
    worker::Planned planned;
    planned.set_planner_version(rows.Integer(1));
    planned.set_misfit(rows.Text(4));
    if (seen.emplace(rows.Text(0), rows.Integer(3)).second &&
        (!planned.misfit().empty() ||
         FromJson(rows.Text(2), *planned.mutable_plan())))
      plans.emplace(PlanKey(rows.Text(0), planned.plan().dialect()), planned);
  }
  return plans;
}

std::map<std::string, worker::Planned> LoadPlansToTake(
    Connection& connection, int64_t kernel_id,
    const v1::DriveSettings& settings, int64_t job_id) {
  if (!settings.has_plans_of_build_options())
    return LoadStoredPlans(connection, kernel_id, settings, job_id);
  std::map<std::string, worker::Planned> plans;
  for (const int64_t lender :
       Variants(connection, kernel_id, settings.plans_of_build_options()))
    plans.merge(LoadStoredPlans(connection, lender, settings, job_id));
  std::erase_if(plans,
                [](const auto& lent) { return !lent.second.misfit().empty(); });
  for (auto& [size, lent] : plans) lent.mutable_plan()->clear_check();
  return plans;
}

int64_t CountOlderPlans(Connection& connection, const KernelSet& kernels,
                        int64_t version) {
  Rows rows = connection.Select(R"sql(
      SELECT DISTINCT static_features_id, requested_size, seed, inputs, launch_digest
      FROM result old WHERE plan_id NOT NULL AND planner_version < ?1 AND NOT EXISTS (
        SELECT 1 FROM result INDEXED BY result_by_kernel
        WHERE plan_id NOT NULL AND planner_version >= ?1
          AND (static_features_id, requested_size, seed, inputs, launch_digest) IS
            (old.static_features_id, old.requested_size, old.seed, old.inputs,
             old.launch_digest)))sql",
                                {version});
  int64_t count = 0;
  while (rows.Next()) {
    if (kernels.Has(rows.Integer(0))) ++count;
  }
  return count;
}

}  // namespace clharvest
