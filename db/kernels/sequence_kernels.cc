#include "db/kernels/sequence_kernels.h"

#include <algorithm>
#include <set>

namespace clharvest {
namespace {

// In a fleet, other machines' rows may come between those of one sequence.
constexpr int64_t kFarthestRow = 10'000;

// A kernel of the first's own origin is preferred.
std::optional<int64_t> KernelOfStep(Connection& connection, int64_t first,
                                    const v1::LaunchSpec& step) {
  return connection.SelectInteger(
      R"sql(
      SELECT s.id FROM kernel k JOIN kernel s ON s.program_id = iif(?3 = '',
        k.program_id, (SELECT id FROM program WHERE digest = ?3))
      WHERE k.id = ?1 AND +s.kernel_name = ?2
      ORDER BY s.origin != k.origin, s.id)sql",
      {first, step.kernel_name(), step.program_digest()});
}

}  // namespace

Status LocateSteps(Connection& connection, const KernelSet& firsts,
                   const KernelSet& selected, v1::LaunchSpec& launch) {
  for (int i = 1; i < launch.steps_size(); ++i) {
    v1::LaunchSpec& step = *launch.mutable_steps(i);
    if (!step.program_digest().empty() ||
        std::ranges::all_of(firsts.Ids(), [&](int64_t first) {
          return KernelOfStep(connection, first, step).has_value();
        }))
      continue;
    std::set<std::string> digests;
    Rows rows = connection.Select(
        "SELECT k.id, p.digest FROM kernel k JOIN program p ON p.id = "
        "k.program_id WHERE k.kernel_name = ?",
        {step.kernel_name()});
    while (rows.Next()) {
      if (selected.Has(rows.Integer(0))) digests.insert(rows.Text(1));
    }
    if (digests.size() != 1) {
      return InvalidArgument(
          "step {} is for '{}', which is not in the first step's program, and "
          "{} a kernel of that name",
          i, step.kernel_name(),
          digests.empty() ? "no other selected program has"
                          : "several other selected programs have");
    }
    step.set_program_digest(*digests.begin());
  }
  return OkStatus();
}

StatusOr<std::vector<int64_t>> KernelsOfSteps(Connection& connection,
                                              int64_t first,
                                              const v1::LaunchSpec& launch) {
  std::vector ids = {first};
  for (int i = 1; i < launch.steps_size(); ++i) {
    const std::optional<int64_t> id =
        KernelOfStep(connection, first, launch.steps(i));
    if (!id)
      return NotFound(
          "step {} of kernel {}'s sequence is for '{}', which is not stored", i,
          first, launch.steps(i).kernel_name());
    ids.push_back(*id);
  }
  return ids;
}

StatusOr<std::vector<int64_t>> RowsOfSteps(Connection& connection,
                                           const v1::Result& result,
                                           int steps) {
  std::vector<int64_t> ids;
  for (int64_t step = 0; step < steps; ++step) {
    // Sequences of other kernels may have the same settings. The rows of one
    // are stored one after another.
    const std::optional<int64_t> id =
        step == result.step()
            ? result.id()
            : connection.SelectInteger(R"sql(
        SELECT o.id FROM result r JOIN result o ON o.job_id = r.job_id
          AND o.id BETWEEN r.id - ?3 AND r.id + ?3
        WHERE r.id = ?1 AND o.step = ?2 AND (o.id > r.id) = (o.step > r.step)
          AND (o.scope, o.launch_digest, o.requested_size, o.attempt, o.plan_id)
            IS (r.scope, r.launch_digest, r.requested_size, r.attempt, r.plan_id)
        ORDER BY abs(o.id - r.id))sql",
                                       {result.id(), step, kFarthestRow});
    if (!id)
      return NotFound("the row of step {} of result {} has been removed", step,
                      result.id());
    ids.push_back(*id);
  }
  return ids;
}

}  // namespace clharvest
