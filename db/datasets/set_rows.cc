#include "db/datasets/set_rows.h"

#include <algorithm>
#include <set>

#include "base/strings.h"

namespace clharvest {
namespace {

// Both statements take a kernel's id, and give its candidates for a row, the
// preferred first. Columns that are named as a Result's fields decide whether
// one is fit. Of those that share a `launch`, the set takes one, with the
// columns that follow that.
constexpr std::string_view kKernelColumns = R"sql(
    s.origin, s.path, s.kernel_name, s.build_options, s.structure_hash, s.labels,
    s.grewe_compute_operation_count, s.grewe_rational_operation_count,
    s.grewe_global_memory_access_count, s.grewe_local_memory_access_count,
    s.grewe_coalesced_memory_access_count, s.grewe_atomic_operation_count)sql";

constexpr std::string_view kResultsOfKernel = R"sql(
  SELECT d.id, d.outcome, d.has_race, d.has_unset_read, d.memory_check, d.near_floor,
    d.plan_warnings, d.disturbed, d.capture_match, d.stopped_by,
    d.incomplete_run_count, d.runtime_digest, d.pinned,
    json_array(d.opencl_env, d.hostname, d.driver, d.dataset, d.gsize, d.wgsize, d.step,
      d.plan_digest, iif(d.driver = 'CAPTURE', d.requested_size, NULL)) AS launch,
    {0}, d.opencl_env, d.hostname, d.driver, d.dataset, d.step, d.gsize, d.wgsize,
    replace(trim(ifnull(d.plan -> format('$.steps[%d]', d.step), d.plan)
      ->> 'global_shape', '[]"'), '","', 'x') AS global_shape,
    replace(trim(ifnull(d.plan -> format('$.steps[%d]', d.step), d.plan)
      ->> 'local_shape', '[]"'), '","', 'x') AS group_shape,
    d.transferred_bytes, d.plan_digest, d.coverage, d.timing, d.clock, d.run_count,
    d.launch_floor_ns, d.transfer_time_ns, d.kernel_time_ns, d.kernel_time_stddev_ns,
    d.kernel_time_median_ns
  FROM dynamic_features d JOIN static_features s ON s.id = d.static_features_id
  WHERE d.static_features_id = ? ORDER BY d.run_count DESC, d.id DESC)sql";

// With max(), SQLite takes the other columns from the row that has it.
constexpr std::string_view kTuningsOfKernel = R"sql(
  SELECT t.id, iif(max(t.standing = 'WINNER'), 'PASS', NULL) AS outcome, t.has_race,
    t.memory_check, t.near_floor, t.plan_warnings, t.runtime_digest, t.pinned,
    t.candidate_time_ns AS kernel_time_ns,
    json_array(t.opencl_env, t.requested_size) AS launch,
    {0}, t.opencl_env, t.hostname, t.requested_size,
    replace(trim(t.plan ->> 'global_shape', '[]"'), '","', 'x') AS global_shape,
    count(*) AS variants, sum(t.verdict != 'MATCH') AS rejected_variants,
    t.parameters, t.group_shape, t.wgsize,
    json_group_array(json_object('parameters', json(t.parameters), 'group_shape',
      t.group_shape)) FILTER (WHERE t.standing = 'TIED') AS tied,
    t.timing, t.clock, t.run_count, t.launch_floor_ns,
    t.candidate_time_ns AS kernel_time_median_ns, t.reference_time_ns, t.speedup,
    t.speedup_low, t.speedup_high
  FROM tunings t JOIN static_features s ON s.id = t.reference_id
  WHERE t.reference_id = ?
  GROUP BY t.job_id, t.tuning, t.opencl_env, t.runtime_digest, t.requested_size
  ORDER BY t.created_at DESC, t.id DESC)sql";

struct Offered {
  v1::Result result;
  std::string launch;
  bool has_features = false;
  SetRow row;
};

// An imported result does not say, and was timed in its application.
v1::Timing TimingOfResult(const v1::Result& result) {
  return result.timing() == v1::TIMING_UNSPECIFIED ? v1::TIMING_TRANSFERS
                                                   : result.timing();
}

class TimedRowChooser {
 public:
  TimedRowChooser(Connection& connection, SetChoice& choice)
      : connection_(connection),
        choice_(choice),
        request_(choice.request),
        is_of_tunings_(request_.kind() == v1::CreateDatasetRequest::BEST),
        statement_(fmt::format(
            fmt::runtime(is_of_tunings_ ? kTuningsOfKernel : kResultsOfKernel),
            kKernelColumns)) {}

  StatusOr<v1::Timing> Run() {
    ChooseConditions();
    for (const int64_t id : choice_.kernels.Ids()) {
      std::set<std::string> taken;
      for (Offered& offered : Load(id)) {
        std::string reason = WhyUnfit(offered);
        if (reason.empty() && !taken.insert(offered.launch).second)
          reason = is_of_tunings_ ? "the kernel was tuned again later"
                                  : "another result of the same launch has "
                                    "more runs, or is later";
        if (reason.empty()) {
          RETURN_IF_ERROR(choice_.add(std::move(offered.row)));
        } else {
          ++choice_.left_out[reason];
        }
      }
    }
    for (const int64_t id : choice_.copies.Ids()) {
      if (const int64_t count = std::ssize(Load(id)); count > 0)
        choice_.left_out["the kernel is a copy of another"] += count;
    }
    return timing_;
  }

 private:
  // Times that were taken in different ways never share a set.
  void ChooseConditions() {
    std::map<v1::Timing, int64_t> timings = {{v1::TIMING_TRANSFERS, 0}};
    std::map<std::string, std::map<std::string, int64_t>> runtimes;
    for (const int64_t id : choice_.kernels.Ids()) {
      for (const Offered& offered : Load(id)) {
        if (offered.result.outcome() != v1::PASS) continue;
        ++timings[TimingOfResult(offered.result)];
        ++runtimes[offered.result.opencl_env()]
                  [offered.result.runtime_digest()];
      }
    }
    timing_ =
        request_.timing() != v1::TIMING_UNSPECIFIED ? request_.timing()
        : request_.pinned()
            ? v1::TIMING_TRANSFERS
            : std::ranges::max_element(timings, {}, [](const auto& entry) {
                return entry.second;
              })->first;
    for (const auto& [device, passes] : runtimes)
      runtimes_[device] = ChooseRuntimeDigest(passes);
  }

  std::vector<Offered> Load(int64_t kernel_id) {
    std::vector<Offered> all;
    Rows rows = connection_.Select(statement_, {kernel_id});
    while (rows.Next()) {
      Offered offered;
      ReadMessage(rows, offered.result);
      const auto is_its_device = [&](const DeviceResults& device) {
        return device.name == offered.result.opencl_env() &&
               (device.hostname.empty() ||
                device.hostname == offered.result.hostname());
      };
      if (!choice_.devices.empty() &&
          std::ranges::none_of(choice_.devices, is_its_device))
        continue;
      offered.row = {kernel_id, offered.result.id()};
      for (int i = 0; i < rows.size(); ++i) {
        const std::string name = rows.Name(i);
        if (!offered.launch.empty())
          offered.row.columns.emplace_back(name, ToSql(rows.Value(i)));
        if (name == "launch") offered.launch = rows.Text(i);
        if (name == "grewe_compute_operation_count")
          offered.has_features = !rows.IsNull(i);
      }
      all.push_back(std::move(offered));
    }
    return all;
  }

  std::string WhyUnfit(const Offered& offered) const {
    const v1::Result& result = offered.result;
    if (is_of_tunings_ && result.outcome() != v1::PASS)
      return "the tuning has no winner";
    if (std::string reason = WhyUntrusted(result, request_); !reason.empty())
      return reason;
    if (result.runtime_digest() != runtimes_.at(result.opencl_env()))
      return "it ran under other runtime variables than the set's";
    if (TimingOfResult(result) != timing_)
      return "it was timed in another way than the set's; see --timing";
    if (result.memory_check() != v1::Result::FULL &&
        result.memory_check() != v1::Result::SAMPLED &&
        !request_.keep_unchecked())
      return "its accesses were not checked; see --keep-unchecked";
    if (result.near_floor() && !request_.keep_near_floor())
      return "its time is near the launch floor; see --keep-near-floor";
    if (!result.has_kernel_time_ns()) return "its time is not known";
    return offered.has_features ? ""
                                : "the kernel's static features are not known";
  }

  Connection& connection_;
  SetChoice& choice_;
  const v1::CreateDatasetRequest& request_;
  const bool is_of_tunings_;
  const std::string statement_;
  v1::Timing timing_ = v1::TIMING_TRANSFERS;
  // The runtime_digest that each device's rows must have.
  std::map<std::string, std::string> runtimes_;
};

}  // namespace

std::string WhyUntrusted(const v1::Result& result,
                         const v1::CreateDatasetRequest& request) {
  if (result.outcome() != v1::PASS)
    return "the outcome is " + v1::Outcome_Name(result.outcome());
  if (result.disturbed()) return "its buffers were being captured";
  if (result.capture_match() == v1::DIFFERENT)
    return "its output differs from the captured one";
  if (result.pinned() != request.pinned())
    return request.pinned() ? "it was not timed from pinned memory"
                            : "it was timed from pinned memory; see --pinned";
  if (result.has_race() && !request.keep_races())
    return "the kernel has a data race";
  if (result.has_unset_read() && !request.keep_races())
    return "the kernel reads memory that nothing wrote";
  if (!result.plan_warnings().empty() && !request.keep_plan_warnings())
    return "its plan may be unlike real use; see --keep-plan-warnings";
  if (result.run_count() < request.min_runs() &&
      result.stopped_by() != v1::Result::TOLERANCE)
    return "it has fewer than " + Count(request.min_runs(), "run");
  return result.incomplete_run_count() > 0
             ? "some of its runs come from failed executions or damaged logs"
             : "";
}

std::string ChooseRuntimeDigest(const std::map<std::string, int64_t>& passes) {
  if (passes.empty() || passes.contains("")) return "";
  return std::ranges::max_element(
             passes, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

StatusOr<v1::Timing> ChooseTimedRows(Connection& connection,
                                     SetChoice& choice) {
  return TimedRowChooser(connection, choice).Run();
}

}  // namespace clharvest
