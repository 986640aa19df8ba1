#include <algorithm>
#include <array>
#include <filesystem>
#include <map>

#include "base/strings.h"
#include "db/datasets/set_rows.h"
#include "db/kernels/kernels.h"
#include "db/message_rows.h"
#include "db/results/attempts.h"
#include "model/message_fields.h"

namespace clharvest {
namespace {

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

class ResultPairer {
 public:
  ResultPairer(Connection& connection, SetChoice& choice)
      : connection_(connection), choice_(choice) {}

  Status Run() {
    const std::vector<int64_t> ids = choice_.kernels.Ids();
    ChooseRuntimes(ids);
    for (const int64_t id : ids) RETURN_IF_ERROR(AddKernel(id));
    for (const int64_t id : choice_.copies.Ids()) {
      const int64_t results = std::ssize(Load(id, 0)) + std::ssize(Load(id, 1));
      if (results > 0)
        choice_.left_out["the kernel is a copy of another"] += results;
    }
    return OkStatus();
  }

 private:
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
      runtimes_.at(side) = ChooseRuntimeDigest(passes);
    }
  }

  Status AddKernel(int64_t id) {
    const std::array halves = {Load(id, 0), Load(id, 1)};
    if (halves[0].empty() && halves[1].empty()) return OkStatus();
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
          ++choice_.left_out[reason];
        } else if (side == 0) {
          RETURN_IF_ERROR(AddRow(kernel, half.result, partner->result));
        }
      }
    }
    return OkStatus();
  }

  std::vector<Half> Load(int64_t kernel_id, size_t side) {
    const DeviceResults& device = choice_.devices.at(side);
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
    if (std::string reason = WhyUntrusted(result, choice_.request);
        !reason.empty())
      return reason;
    if (result.runtime_digest() != runtimes_.at(half.side))
      return "it ran under other runtime variables than the set's";
    if (result.timing() == v1::TIMING_HOT || result.timing() == v1::TIMING_COLD)
      return "it was timed hot or cold, without its transfers";

    if (!result.has_transferred_bytes() || !result.has_kernel_time_ns() ||
        !result.has_transfer_time_ns())
      return "its bytes or times are not known";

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

  Status AddRow(const v1::Kernel& kernel, const v1::Result& cpu,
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
    columns.emplace_back(
        "benchmark",
        BenchmarkName(kernel, program.Next() ? program.Text(0) : ""));
    return choice_.add(
        {.kernel_id = kernel.id(), .columns = std::move(columns)});
  }

  Connection& connection_;
  SetChoice& choice_;
  // The runtime_digest that each device's results must have.
  std::array<std::string, 2> runtimes_;
};

}  // namespace

Status ChooseMappingRows(Connection& connection, SetChoice& choice) {
  return ResultPairer(connection, choice).Run();
}

}  // namespace clharvest
