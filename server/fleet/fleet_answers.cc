#include "server/fleet/fleet_answers.h"

#include <algorithm>

#include "base/io/text_encoding.h"
#include "db/jobs/fleet_devices.h"
#include "db/jobs/resumable_jobs.h"
#include "db/results/data_files.h"
#include "db/results/launch_plans.h"
#include "driver/judging/soundness.h"
#include "model/launch/check_data.h"
#include "server/fleet/fleet_version.h"

namespace clharvest {
namespace {

// Fails with the words of the first rule that does not hold.
Status FirstBroken(
    std::initializer_list<std::pair<bool, std::string_view>> rules) {
  for (const auto& [holds, fault] : rules) {
    if (!holds) return DataLoss("{}", fault);
  }
  return OkStatus();
}

// Fails unless it is a result that a driver could have given.
Status CheckFinding(const worker::FleetAnswer::Finding& finding) {
  const v1::Result& result = finding.result();
  const auto all_samples = [&](const auto& holds) {
    return std::all_of(finding.samples().begin(), finding.samples().end(),
                       holds);
  };
  // A step or a captured launch may have no buffer to move.
  const bool must_move =
      result.plan().steps().empty() && result.inputs() != v1::INPUTS_CAPTURED;
  const bool has_transfers = result.has_transfer_time_ns() ||
                             (must_move && result.timing() != v1::TIMING_HOT &&
                              result.timing() != v1::TIMING_COLD);
  const auto is_count = [](int64_t number) {
    return number >= 1 && number <= INT32_MAX;
  };
  return FirstBroken(
      {{result.outcome() != v1::OUTCOME_UNSPECIFIED &&
            result.outcome() != v1::UNKNOWN_ERROR,
        "a result has no outcome that a driver gives"},
       {result.driver() == v1::Result::CLDRIVE && !result.has_import_id() &&
            result.created_at().empty(),
        "a result has the driver, import_id or created_at of an import"},
       {result.inputs() != v1::INPUTS_UNSPECIFIED, "a result has no inputs"},
       {!result.opencl_env().empty(), "a result has no opencl_env"},
       {is_count(result.attempt()), "a result's attempt is out of range"},
       {result.step() > 0 ? finding.launches() == 0
                          : is_count(finding.launches()),
        "a result's launches are out of range"},
       {result.run_count() == finding.samples_size(),
        "a result's run_count is not the number of its samples"},
       {!result.has_plan() || IsSoundPlan(result.plan()),
        "a result's plan is malformed"},
       {all_samples(
            [](const v1::Sample& run) { return run.kernel_time_ns() > 0; }),
        "a sample's kernel_time_ns is not above 0"},
       {all_samples([&](const v1::Sample& run) {
          return !has_transfers || run.transfer_time_ns() > 0;
        }),
        "a sample's transfer_time_ns is not above 0"}});
}

Status CheckJudged(const v1::JudgedCandidate& judged) {
  const v1::CandidateVerdict& row = judged.verdict();
  return FirstBroken(
      {{row.verdict() != v1::CHECK_VERDICT_UNSPECIFIED,
        "a candidate has no verdict"},
       {row.has_candidate_index() && row.candidate_index() >= 0 &&
            row.candidate_index() == judged.index(),
        "a verdict's candidate_index is missing or wrong"},
       {!row.opencl_env().empty() && !row.requested_size().empty(),
        "a verdict has no opencl_env or requested_size"},
       {(!row.has_plan() || IsSoundPlan(row.plan())) &&
            (!row.has_reference_plan() || IsSoundPlan(row.reference_plan())),
        "a verdict's plan is malformed"}});
}

StatusOr<Findings> FindingsOf(const worker::FleetAnswer& answer) {
  RETURN_IF_ERROR(CheckFleetVersion(answer.clharvest_version()));
  RETURN_IF_ERROR(CheckAllIsKnown(answer));
  Findings findings;
  for (const worker::FleetAnswer::Finding& finding : answer.findings()) {
    RETURN_IF_ERROR(CheckFinding(finding));
    findings.results.push_back(
        {finding.result(),
         {finding.samples().begin(), finding.samples().end()},
         finding.launches()});
  }
  for (const v1::JudgedCandidate& judged : answer.verdicts()) {
    RETURN_IF_ERROR(CheckJudged(judged));
    findings.verdicts.push_back(judged);
  }
  return findings;
}

Status CommitAnswer(Store& store, Findings findings, Receipt& receipt) {
  if (findings.results.empty() && findings.verdicts.empty()) return OkStatus();
  const worker::TaskStamp& stamp = receipt.answer.stamp();
  return store.Write([&](Connection& connection) -> Status {
    // It may be left from a server of another database, whose ids are not ours.
    if (stamp.job_uid().empty() ||
        JobUid(connection, stamp.job_id()) != stamp.job_uid())
      return DataLoss("its job is not in this database");
    for (Finding& finding : findings.results) {
      if (finding.result.has_plan())
        LoadPlanData(connection, *finding.result.mutable_plan());
    }
    for (v1::JudgedCandidate& judged : findings.verdicts)
      LoadData(connection, DataOf(*judged.mutable_verdict()));
    receipt.rows = CommitFindings(connection, stamp.job_id(),
                                  std::move(findings), stamp.for_one_host());
    return OkStatus();
  });
}

}  // namespace

StatusOr<Receipt> ReceiveAnswer(Store& store, std::string_view data) {
  Receipt receipt;
  StatusOr<Findings> findings = DataLoss("it cannot be parsed");
  if (receipt.answer.ParseFromString(std::string(data))) {
    findings = FindingsOf(receipt.answer);
  } else {
    receipt.answer.Clear();
  }
  Status status = findings.status();
  if (status.ok()) {
    status = CommitAnswer(store, *std::move(findings), receipt);
    if (status.ok()) return receipt;
    // With any other failure, the database is at fault and not the answer.
    if (!absl::IsDataLoss(status) && !absl::IsInternal(status)) return status;
  }
  receipt.rows = {};
  const std::string& host = receipt.answer.hostname();
  const std::string reason = ToValidUtf8(MessageOf(status));
  RETURN_IF_ERROR(store.Write([&](Connection& connection) {
    StoreRefusedAnswer(connection, receipt.answer.stamp().job_uid(), host,
                       reason, data);
    return OkStatus();
  }));
  receipt.refusal = fmt::format(
      "an answer of {} was refused, and is kept in refused_answers: {}",
      host.empty() ? "a machine" : host, reason);
  return receipt;
}

}  // namespace clharvest
