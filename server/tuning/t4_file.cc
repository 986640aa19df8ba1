#include "server/tuning/t4_file.h"

#include <nlohmann/json.hpp>

#include "base/strings.h"
#include "base/version.h"
#include "db/results/verdicts.h"

namespace clharvest {
namespace {

using T4Json = nlohmann::ordered_json;

constexpr double kNanosecondsInMillisecond = 1e6;

std::string InvalidityOf(const v1::CandidateVerdict& verdict) {
  if (verdict.verdict() == v1::MATCH) return "correct";
  if (verdict.verdict() != v1::FAILED) return "correctness";
  switch (verdict.outcome()) {
    case v1::DRIVER_TIMEOUT:
      return "timeout";
    case v1::PROGRAM_COMPILATION_FAILURE:
    case v1::UNSUPPORTED_FEATURE:
    case v1::NO_KERNELS:
      return "compile";
    case v1::INVALID_DYNAMIC_PARAMS:
      return "constraints";
    case v1::OUT_OF_BOUNDS:
    case v1::NONDETERMINISTIC:
    case v1::WRONG_OUTPUT:
    case v1::NO_OUTPUT:
      return "correctness";
    default:
      return "runtime";
  }
}

T4Json ResultOfVariant(const v1::CandidateVerdict& verdict) {
  T4Json configuration = T4Json::parse(verdict.parameters());
  size_t dimension = 0;
  for (const std::string_view extent : Split(verdict.group_shape(), 'x')) {
    if (const std::optional<int64_t> number = ParseInteger(extent))
      configuration.emplace(std::string("group_") + "xyz"[dimension++ % 3],
                            *number);
  }
  const bool matches = verdict.verdict() == v1::MATCH;
  T4Json runtimes = T4Json::array();
  T4Json measurements = T4Json::array();
  if (matches) {
    for (const T4Json& time : T4Json::parse(verdict.times_ns()))
      runtimes.push_back(time.get<double>() / kNanosecondsInMillisecond);
    measurements.push_back(
        {{"name", "time"},
         {"value", static_cast<double>(verdict.candidate_time_ns()) /
                       kNanosecondsInMillisecond},
         {"unit", "ms"}});
    measurements.push_back(
        {{"name", "speedup"}, {"value", verdict.speedup()}, {"unit", ""}});
  }
  return {
      {"timestamp", verdict.created_at()},
      {"configuration", configuration},
      {"times", {{"runtimes", runtimes}}},
      {"invalidity", InvalidityOf(verdict)},
      {"correctness", int{matches}},
      {"measurements", measurements},
      {"objectives", T4Json::array({"time"})},
      // The format allows more members. These tell a job's tunings apart.
      {"kernel", verdict.kernel_name()},
      {"tuning", verdict.tuning()},
      {"device", verdict.opencl_env()},
      {"size", verdict.requested_size()},
      {"standing", v1::CandidateVerdict::Standing_Name(verdict.standing())}};
}

}  // namespace

Status WriteT4File(Connection& connection, int64_t job_id,
                   const std::function<Status(const v1::ReportPiece&)>& send) {
  const std::vector<int64_t> ids = connection.SelectIntegers(
      "SELECT id FROM tunings WHERE job_id = ? ORDER BY tuning, opencl_env, "
      "requested_size, variant",
      {job_id});
  if (ids.empty()) return NotFound("job {} has tuned no variant", job_id);
  const T4Json metadata = {{"timeunit", "milliseconds"},
                           {"autotuner_name", "clharvest"},
                           {"autotuner_version", Version()}};
  std::string before =
      fmt::format(R"({{"schema_version":"1.0.0","metadata":{},"results":[)",
                  metadata.dump());
  for (const int64_t id : ids) {
    v1::ReportPiece piece;
    piece.set_content(std::exchange(before, ",") + "\n" +
                      ResultOfVariant(LoadVerdict(connection, id)).dump() +
                      (id == ids.back() ? "\n]}\n" : ""));
    RETURN_IF_ERROR(send(piece));
  }
  return OkStatus();
}

}  // namespace clharvest
