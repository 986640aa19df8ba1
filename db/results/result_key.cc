#include "db/results/result_key.h"

#include <fmt/core.h>

#include "base/digest.h"

namespace clharvest {

std::string ScopeOf(const v1::Result& result) {
  return Digest()
      .AddField("driver", std::to_string(result.driver()))
      .AddField("device", result.opencl_env())
      .AddField("dataset", result.dataset())
      .AddField("inputs", std::to_string(result.inputs()))
      .AddField("runtime", result.runtime_digest())
      .FinishShort();
}

std::string TimingModeOf(const v1::Result& result) {
  const bool is_usual = result.timing() == v1::TIMING_UNSPECIFIED ||
                        result.timing() == v1::TIMING_TRANSFERS;
  return (is_usual ? "" : std::to_string(result.timing())) +
         (result.pinned() ? " pinned" : "");
}

std::string SeriesOf(const v1::Result& result) {
  if (result.requested_size().empty()) return ScopeOf(result);
  return Digest()
      .AddField("scope", ScopeOf(result))
      .AddField("size", result.requested_size())
      .AddField("runs", std::to_string(result.requested_runs()))
      .AddField("seed", std::to_string(result.seed()))
      .AddField("launch", result.launch_digest())
      .AddField("step", result.step() == 0 ? "" : std::to_string(result.step()))
      .AddField("timing", TimingModeOf(result))
      .AddField("auto runs",
                result.has_requested_tolerance()
                    ? fmt::format("{} {}", result.requested_tolerance(),
                                  result.requested_budget_seconds())
                    : "")
      .FinishShort();
}

std::string ImportedSeriesOf(const v1::Result& result,
                             const std::string& source) {
  const auto number = [](bool known, int64_t value) {
    return known ? std::to_string(value) : "";
  };
  return Digest()
      .AddField("imported", ScopeOf(result))
      .AddField("host", result.hostname())
      .AddField("gsize", number(result.has_gsize(), result.gsize()))
      .AddField("wgsize", number(result.has_wgsize(), result.wgsize()))
      .AddField("outcome", std::to_string(result.outcome()))
      .AddField("source", source)
      .AddField("captured", result.driver() != v1::Result::CAPTURE
                                ? ""
                                : result.requested_size() +
                                      (result.disturbed() ? " disturbed" : ""))
      .FinishShort();
}

std::string ResultKey(int64_t kernel_id, const std::string& series,
                      int64_t attempt) {
  return Digest()
      .AddField("kernel", std::to_string(kernel_id))
      .AddField("series", series)
      .AddField("attempt", std::to_string(attempt))
      .FinishShort();
}

}  // namespace clharvest
