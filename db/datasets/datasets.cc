#include "db/datasets/datasets.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>

#include "base/digest.h"
#include "base/strings.h"
#include "db/jobs/jobs.h"
#include "db/kernels/kernel_selection.h"
#include "db/kernels/kernels.h"
#include "db/message_rows.h"
#include "db/results/attempts.h"
#include "model/message_fields.h"

namespace clharvest {
namespace {

constexpr int64_t kDefaultMinRuns = 30;

// A result that may go into a row.
struct Half {
  v1::Result result;
  // What its partner must share: first the launch, then the rest.
  std::string launch;
  std::string conditions;
  // 0 for the CPU, and 1 for the GPU.
  size_t side = 0;
};

// <suite>-<benchmark>-<kernel>, where only the suite may hold a dash.
std::string BenchmarkName(const v1::Kernel& kernel,
                          const std::string& program_digest) {
  constexpr std::string_view kPrefix = "benchmarks_";
  const std::string& origin = kernel.origin();
  if (origin.starts_with(kPrefix) && std::ranges::count(origin, ':') == 2) {
    return ReplaceAll(origin.substr(kPrefix.size()), ":", "-");
  }
  const std::string stem = std::filesystem::path(kernel.path()).stem();
  // Files of one name may hold different programs.
  return fmt::format("{}-{}.{}-{}", origin, ReplaceAll(stem, "-", "_"),
                     program_digest.empty() ? std::to_string(kernel.id())
                                            : program_digest.substr(0, 8),
                     kernel.kernel_name());
}

class SetMaker {
 public:
  SetMaker(Connection& connection, const v1::CreateDatasetRequest& request,
           const DeviceResults& cpu, const DeviceResults& gpu)
      : connection_(connection),
        request_(request),
        devices_{cpu, gpu},
        min_runs_(request.has_min_runs() ? request.min_runs()
                                         : kDefaultMinRuns),
        job_id_(StartJob(connection, "DATASET", ToJson(request))) {}

  // A set holds each device under one setting of its runtime's variables: none
  // if any of these kernels passed so, and else the commonest.
  void ChooseRuntimes(const std::vector<int64_t>& kernel_ids) {
    for (size_t side = 0; side < 2; ++side) {
      std::map<std::string, int64_t> passes;
      for (const int64_t id : kernel_ids) {
        for (const Half& half : Load(id, side)) {
          if (half.result.outcome() == v1::PASS)
            ++passes[half.result.runtime_digest()];
        }
        if (passes.contains("")) break;
      }
      if (passes.empty() || passes.contains("")) continue;
      runtimes_.at(side) =
          std::ranges::max_element(passes, {}, [](const auto& entry) {
            return entry.second;
          })->first;
    }
  }

  void AddKernel(int64_t id) {
    const std::array halves = {Load(id, 0), Load(id, 1)};
    if (halves[0].empty() && halves[1].empty()) return;
    const v1::Kernel kernel = LoadKernel(connection_, id).value();
    for (size_t side = 0; side < 2; ++side) {
      for (const Half& half : halves[side]) {
        std::string reason = Unfit(half, kernel);
        const Half* partner = Best(halves[1 - side], half, kernel);
        if (reason.empty() && partner == nullptr)
          reason = WhyAlone(half, halves[1 - side], kernel);
        if (reason.empty() && Best(halves[side], half, kernel) != &half) {
          reason =
              "another result of the same launch has more runs, or is later";
        }
        if (!reason.empty()) {
          ++left_out_[reason];
        } else if (side == 0) {
          AddRow(kernel, half.result, partner->result);
        }
      }
    }
  }

  void LeaveOutCopy(int64_t id) {
    const int64_t results = std::ssize(Load(id, 0)) + std::ssize(Load(id, 1));
    if (results > 0) left_out_["the kernel is a copy of another"] += results;
  }

  v1::CreateDatasetResponse Finish() {
    SetFinalState(connection_, job_id_, OkStatus());
    response_.set_cpu_opencl_env(devices_[0].name);
    response_.set_gpu_opencl_env(devices_[1].name);
    for (const auto& [reason, results] : left_out_) {
      v1::LeftOut& entry = *response_.add_left_out();
      entry.set_reason(reason);
      entry.set_results(results);
    }
    return response_;
  }

 private:
  std::vector<Half> Load(int64_t kernel_id, size_t side) {
    const DeviceResults& device = devices_.at(side);
    Rows rows = connection_.Select(
        "SELECT json_array(d.driver, d.dataset, d.gsize, d.wgsize, d.step, "
        "iif(d.driver = 'CAPTURE', d.requested_size, NULL)), "
        "json_array(d.transferred_bytes, d.plan_digest, d.clock), "
        "d.driver, d.dataset, d.gsize, d.wgsize, d.transferred_bytes, "
        "d.opencl_env, d.hostname, d.outcome, d.run_count, d.has_race, "
        "d.stopped_by, d.incomplete_run_count, d.kernel_time_ns, "
        "d.transfer_time_ns, d.runtime_digest, d.id, d.has_unset_read, "
        "d.timing, d.pinned, d.disturbed, d.capture_match, d.plan_warnings "
        "FROM dynamic_features d WHERE "
        "d.static_features_id = ?1 AND d.opencl_env = ?2 "
        "AND (?3 = '' OR d.hostname = ?3)",
        {kernel_id, device.name, device.hostname});
    std::vector<Half> halves;
    while (rows.Next())
      ReadMessage(
          rows, halves.emplace_back(Half{{}, rows.Text(0), rows.Text(1), side})
                    .result);
    std::ranges::sort(halves, std::greater(),
                      [](const Half& half) { return Preference(half.result); });
    return halves;
  }

  // Empty if it is fit.
  std::string Unfit(const Half& half, const v1::Kernel& kernel) const {
    const v1::Result& result = half.result;
    if (result.outcome() != v1::PASS)
      return "the outcome is " + v1::Outcome_Name(result.outcome());
    if (result.disturbed()) return "its buffers were being captured";
    if (result.capture_match() == v1::DIFFERENT)
      return "its output differs from the captured one";
    if (result.runtime_digest() != runtimes_.at(half.side))
      return "it ran under other runtime variables than the set's";
    if (result.timing() == v1::TIMING_HOT || result.timing() == v1::TIMING_COLD)
      return "it was timed hot or cold, without its transfers";
    if (result.pinned() != request_.pinned())
      return request_.pinned()
                 ? "it was timed from pageable memory"
                 : "it was timed from pinned memory; see --pinned";
    if (result.has_race() && !request_.keep_races())
      return "the kernel has a data race";
    if (result.has_unset_read() && !request_.keep_races())
      return "the kernel reads memory that nothing wrote";
    if (!result.plan_warnings().empty() && !request_.keep_plan_warnings())
      return "its plan may be unlike real use; see --keep-plan-warnings";
    if (!result.has_transferred_bytes() || !result.has_kernel_time_ns() ||
        !result.has_transfer_time_ns())
      return "its bytes or times are not known";
    if (result.run_count() < min_runs_ &&
        result.stopped_by() != v1::Result::TOLERANCE)
      return "it has fewer than " + Count(min_runs_, "run");
    if (result.incomplete_run_count() > 0)
      return "some of its runs come from failed executions or damaged logs";
    return kernel.has_grewe() ? ""
                              : "the kernel's static features are not known";
  }

  // The first fit one that could stand in the same row as `half`.
  const Half* Best(const std::vector<Half>& halves, const Half& half,
                   const v1::Kernel& kernel) const {
    const auto best = std::ranges::find_if(halves, [&](const Half& other) {
      return other.launch == half.launch &&
             other.conditions == half.conditions &&
             Unfit(other, kernel).empty();
    });
    return best == halves.end() ? nullptr : &*best;
  }

  std::string WhyAlone(const Half& half, const std::vector<Half>& others,
                       const v1::Kernel& kernel) const {
    std::string reason = "the other device has no result for this launch";
    for (const Half& other : others) {
      if (other.launch != half.launch && other.result.has_gsize()) continue;
      if (Unfit(other, kernel).empty())
        return "the other device's result differs in bytes, plan or clock";
      reason = "the other device's result is left out";
    }
    return reason;
  }

  void AddRow(const v1::Kernel& kernel, const v1::Result& cpu,
              const v1::Result& gpu) {
    Rows program = connection_.Select(
        "SELECT p.digest FROM kernel k JOIN program p ON p.id = k.program_id "
        "WHERE k.id = ?",
        {kernel.id()});
    NamedValues columns = ColumnsOf(kernel.grewe());
    for (const char* name :
         {"driver", "gsize", "wgsize", "transferred_bytes", "dataset"}) {
      columns.emplace_back(
          name, ToSql(FieldValue(
                    cpu, *v1::Result::descriptor()->FindFieldByName(name))));
    }
    for (const auto& [side, result] :
         {std::pair{std::string("cpu"), &cpu}, {"gpu", &gpu}}) {
      columns.emplace_back(side + "_opencl_env", result->opencl_env());
      columns.emplace_back(side + "_hostname", NullIfEmpty(result->hostname()));
      columns.emplace_back(side + "_runtime_ns", result->transfer_time_ns() +
                                                     result->kernel_time_ns());
    }
    columns.insert(
        columns.end(),
        {{"cpu_gpu_mapping_set_name", request_.name()},
         {"static_features_id", kernel.id()},
         {"benchmark",
          BenchmarkName(kernel, program.Next() ? program.Text(0) : "")},
         {"job_id", job_id_}});
    InsertRow(connection_, "mapping", columns);
    response_.set_rows(response_.rows() + 1);
  }

  Connection& connection_;
  const v1::CreateDatasetRequest& request_;
  std::array<DeviceResults, 2> devices_;
  // The runtime_digest that each device's results must have.
  std::array<std::string, 2> runtimes_;
  int64_t min_runs_;
  int64_t job_id_;
  std::map<std::string, int64_t> left_out_;
  v1::CreateDatasetResponse response_;
};

}  // namespace

StatusOr<v1::CreateDatasetResponse> CreateDataset(
    Connection& connection, const v1::CreateDatasetRequest& request,
    const DeviceResults& cpu, const DeviceResults& gpu) {
  if (request.name().empty()) return InvalidArgument("the set needs a name");
  if (request.min_runs() < 0)
    return InvalidArgument("the least number of runs must not be negative");
  if (!request.replace() && FindDataset(connection, request.name()).ok()) {
    return absl::AlreadyExistsError(fmt::format(
        "there is a set named '{}'; choose another name, or --replace it",
        request.name()));
  }
  ASSIGN_OR_RETURN(
      const KernelSet kernels,
      SelectKernels(connection, request.selection(), 0, Sources::kOptional));
  RemoveDataset(connection, request.name());
  SetMaker maker(connection, request, cpu, gpu);
  v1::KernelSelection with_copies = request.selection();
  with_copies.clear_unique();
  ASSIGN_OR_RETURN(const KernelSet all, SelectKernels(connection, with_copies,
                                                      0, Sources::kOptional));
  maker.ChooseRuntimes(kernels.Ids());
  for (const int64_t id : kernels.Ids()) maker.AddKernel(id);
  for (const int64_t id : all.Ids()) {
    // Two samples need not overlap.
    if (!with_copies.has_sample() && kernels.After(id - 1) != id)
      maker.LeaveOutCopy(id);
  }
  const v1::CreateDatasetResponse response = maker.Finish();
  if (response.rows() > 0) return response;
  std::string reasons;
  for (const v1::LeftOut& entry : response.left_out())
    reasons += fmt::format("\n{:>8}  {}", entry.results(), entry.reason());
  return FailedPrecondition("no two results make a row, so no set was made{}{}",
                            reasons.empty() ? "" : "; left out:", reasons);
}

Status FindDataset(Connection& connection, const std::string& name) {
  std::vector<std::string> names;
  Rows rows = connection.Select(
      "SELECT DISTINCT cpu_gpu_mapping_set_name FROM mapping");
  while (rows.Next()) names.push_back(rows.Text(0));
  if (std::ranges::count(names, name) > 0) return OkStatus();
  return NotFound("there is no set named '{}'{}{}", name,
                  names.empty() ? "" : "; the sets are ", Join(names, ", "));
}

void RemoveDataset(Connection& connection, const std::string& name) {
  // So that an imported set can be imported again.
  connection.Execute(
      "DELETE FROM record WHERE id IN (SELECT record_id FROM mapping WHERE "
      "cpu_gpu_mapping_set_name = ?)",
      {name});
  connection.Execute("DELETE FROM mapping WHERE cpu_gpu_mapping_set_name = ?",
                     {name});
}

std::string MadeSetDigest(Connection& connection, const std::string& name) {
  Rows job = connection.Select(
      "SELECT j.uid FROM mapping m JOIN job j ON j.id = m.job_id WHERE "
      "m.cpu_gpu_mapping_set_name = ? LIMIT 1",
      {name});
  return job.Next() ? Digest().AddField("made set", job.Text(0)).Finish() : "";
}

}  // namespace clharvest
