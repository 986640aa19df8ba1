#include "db/jobs/resumable_jobs.h"

#include <google/protobuf/text_format.h>

#include <algorithm>

#include "base/digest.h"
#include "base/io/text_encoding.h"
#include "base/version.h"
#include "db/jobs/jobs.h"
#include "db/results/launch_plans.h"
#include "db/results/results.h"
#include "db/results/verdicts.h"
#include "model/launch/check_data.h"
#include "model/launch/launch_data.h"
#include "model/message_fields.h"

namespace clharvest {
namespace {

// The parts of a request that may hold data.
struct RequestParts {
  std::vector<v1::DriveSettings*> settings;
  std::vector<v1::Example*> examples;

  explicit RequestParts(JobRequest& request)
      : settings{std::visit([](auto& one) { return one.mutable_settings(); },
                            request)} {
    if (auto* check = std::get_if<v1::CheckRequest>(&request)) {
      for (v1::Example& example : *check->mutable_examples())
        examples.push_back(&example);
    }
    if (auto* tunings = std::get_if<worker::Tunings>(&request)) {
      for (v1::CheckRequest& check : *tunings->mutable_checks())
        settings.push_back(check.mutable_settings());
    }
  }
};

std::vector<v1::Fill::Data*> DataOfRequest(JobRequest& request) {
  const RequestParts parts(request);
  std::vector<v1::Fill::Data*> files;
  for (v1::DriveSettings* settings : parts.settings) {
    if (settings->has_launch())
      std::ranges::copy(DataOf(*settings->mutable_launch()),
                        std::back_inserter(files));
  }
  for (v1::Example* example : parts.examples)
    std::ranges::copy(DataOf(*example), std::back_inserter(files));
  return files;
}

// Of all that decides which rows the request wants.
std::string WorkDigest(JobRequest request) {
  const RequestParts parts(request);
  for (v1::DriveSettings* settings : parts.settings) {
    if (settings->has_launch()) DropDataContent(*settings->mutable_launch());
    settings->clear_workers();
    // Digests are stored, and those of schema version 1 have no timing.
    if (settings->timing() == v1::TIMING_TRANSFERS) settings->clear_timing();
  }
  for (v1::Example* example : parts.examples) DropDataContent(*example);
  if (auto* drive = std::get_if<v1::DriveRequest>(&request)) {
    drive->mutable_settings()->clear_single_builds();
    return Digest()
        .AddField("selection", ToJson(drive->selection()))
        .AddField("settings", ToJson(drive->settings()))
        .FinishShort();
  }
  if (auto* check = std::get_if<v1::CheckRequest>(&request))
    check->clear_detach();
  // Unlike JSON, this format has the labels in a fixed order.
  std::string text;
  std::visit(
      [&](const auto& one) {
        google::protobuf::TextFormat::PrintToString(one, &text);
      },
      request);
  return Digest().AddField("check", text).FinishShort();
}

}  // namespace

int64_t AddJob(Connection& connection, JobRequest request) {
  const std::vector<std::string> files =
      StoreData(connection, DataOfRequest(request));
  const int64_t id = connection.Insert(
      "INSERT INTO job (kind, request, work_digest, clharvest_version) "
      "VALUES (?, ?, ?, ?)",
      {v1::Job::Kind_Name(KindOf(request)),
       std::visit([](const auto& one) { return ToJson(one); }, request),
       WorkDigest(request), Version()});
  for (const std::string& sha256 : files) {
    connection.Execute("INSERT OR IGNORE INTO job_data VALUES (?, ?)",
                       {id, sha256});
  }
  return id;
}

std::optional<int64_t> FindUnfinishedJob(Connection& connection,
                                         const JobRequest& request) {
  // The buffers of earlier verdicts are not stored, so they cannot be returned.
  const auto* check = std::get_if<v1::CheckRequest>(&request);
  if (check != nullptr && check->return_outputs()) return std::nullopt;
  const std::optional<int64_t> id = connection.SelectInteger(
      "SELECT max(id) FROM job WHERE work_digest = ?", {WorkDigest(request)});
  if (!id) return std::nullopt;
  const v1::Job::State state = LoadJob(connection, *id).value().state();
  return state == v1::Job::DONE || state == v1::Job::RUNNING ? std::nullopt
                                                             : id;
}

std::vector<int64_t> FindServersJobs(Connection& connection) {
  std::vector<int64_t> ids = connection.SelectIntegers(
      "SELECT id FROM job WHERE for_server AND state = 'STARTED' ORDER BY id");
  std::erase_if(ids, [&](int64_t id) {
    return LoadJob(connection, id).value().state() == v1::Job::RUNNING;
  });
  return ids;
}

StatusOr<JobRequest> LoadJobRequest(Connection& connection, int64_t id) {
  Rows row =
      connection.Select("SELECT request, kind FROM job WHERE id = ?", {id});
  const bool found = row.Next();
  JobRequest request;
  if (found && row.Text(1) == "CHECK") request = v1::CheckRequest();
  if (found && row.Text(1) == "TUNE") request = worker::Tunings();
  if (!found ||
      !std::visit([&](auto& one) { return FromJson(row.Text(0), one); },
                  request)) {
    return DataLoss("the request of job {} cannot be read", id);
  }
  LoadData(connection, DataOfRequest(request));
  return request;
}

void TakeOverJob(Connection& connection, int64_t id, const JobOwner& owner,
                 bool for_server) {
  connection.Execute(
      "UPDATE job SET state = 'STARTED', owner = ?, for_server = ?, "
      "finished_at = NULL, message = NULL WHERE id = ?",
      {owner.token(), int64_t{for_server}, id});
}

bool OwnsJob(Connection& connection, int64_t id, const JobOwner& owner) {
  return connection
      .SelectInteger("SELECT 1 FROM job WHERE id = ? AND owner = ?",
                     {id, owner.token()})
      .has_value();
}

void SetTotalLaunches(Connection& connection, int64_t id, int64_t total) {
  connection.Execute("UPDATE job SET total_launches = ? WHERE id = ?",
                     {total, id});
}

void AddProgress(Connection& connection, int64_t id, int64_t finished,
                 int64_t found) {
  connection.Execute(
      "UPDATE job SET finished_launches = finished_launches + ?, "
      "total_launches = total_launches + ? WHERE id = ?",
      {finished, found, id});
}

void SetJobMessage(Connection& connection, int64_t id,
                   const std::string& message) {
  connection.Execute(
      "UPDATE job SET message = ? WHERE id = ? AND state = 'STARTED'",
      {NullIfEmpty(message), id});
}

std::string JobUid(Connection& connection, int64_t id) {
  Rows row = connection.Select("SELECT uid FROM job WHERE id = ?", {id});
  return row.Next() ? row.Text(0) : "";
}

Status CheckRoomForJob(Connection& connection, int64_t launches,
                       const Limits& limits) {
  int64_t jobs = 1;
  Rows running = connection.Select(
      "SELECT owner, max(total_launches - finished_launches, 0) FROM job WHERE "
      "owner NOT NULL");
  while (running.Next()) {
    if (!JobOwner::IsAlive(running.Text(0))) continue;
    ++jobs;
    launches += running.Integer(1);
  }
  if (jobs > limits.jobs)
    return OverLimit(limits, &Limits::jobs, "one more running job");
  if (launches <= limits.queued_launches) return OkStatus();
  return OverLimit(limits, &Limits::queued_launches,
                   fmt::format("a queue of {} launches", launches));
}

void ReleaseJob(Connection& connection, int64_t id, const JobOwner& owner,
                const std::optional<Status>& status) {
  if (!OwnsJob(connection, id, owner)) return;
  connection.Execute("UPDATE job SET owner = NULL, message = NULL WHERE id = ?",
                     {id});
  if (!status) return;
  SetFinalState(connection, id, *status);
  if (status->ok()) {
    connection.Execute("DELETE FROM job_data WHERE job_id = ?", {id});
    // The rest was skipped, removed, or done by another job.
    connection.Execute(
        "UPDATE job SET total_launches = finished_launches WHERE id = ?", {id});
  } else if (!absl::IsCancelled(*status)) {
    connection.Execute("UPDATE job SET message = ? WHERE id = ?",
                       {ToValidUtf8(MessageOf(*status)), id});
  }
}

StatusOr<v1::Job> LoadJob(Connection& connection, int64_t id) {
  Rows row = connection.Select(
      "SELECT state, owner, finished_launches, total_launches, created_at, "
      "finished_at, message, kind FROM job WHERE id = ?",
      {id});
  v1::Job::Kind kind{};
  if (!row.Next() || !v1::Job::Kind_Parse(row.Text(7), &kind))
    return NotFound("no job that drives, checks or tunes kernels has the id {}",
                    id);
  v1::Job job;
  job.set_id(id);
  job.set_kind(kind);
  v1::Job::State state{};
  if (!v1::Job::State_Parse(row.Text(0), &state)) {
    state = JobOwner::IsAlive(row.Text(1)) ? v1::Job::RUNNING
                                           : v1::Job::INTERRUPTED;
  }
  job.set_state(state);
  job.set_finished_launches(row.Integer(2));
  job.set_total_launches(std::max(row.Integer(2), row.Integer(3)));
  job.set_created_at(row.Text(4));
  job.set_finished_at(row.Text(5));
  job.set_message(row.Text(6));
  return job;
}

v1::ListJobsResponse ListJobs(Connection& connection) {
  v1::ListJobsResponse response;
  for (const int64_t id : connection.SelectIntegers(
           "SELECT id FROM job WHERE work_digest NOT NULL AND (state = "
           "'STARTED' OR "
           "id IN (SELECT id FROM job WHERE work_digest NOT NULL "
           "ORDER BY id DESC LIMIT 1000)) ORDER BY id")) {
    *response.add_jobs() = LoadJob(connection, id).value();
  }
  return response;
}

StatusOr<v1::Job> CancelJob(Connection& connection, int64_t id) {
  ASSIGN_OR_RETURN(const v1::Job job, LoadJob(connection, id));
  if (job.state() != v1::Job::RUNNING && job.state() != v1::Job::INTERRUPTED)
    return job;
  connection.Execute("UPDATE job SET owner = NULL, message = NULL WHERE id = ?",
                     {id});
  SetFinalState(connection, id, Cancelled("cancelled"));
  return LoadJob(connection, id);
}

std::vector<v1::Result> LoadJobResults(Connection& connection, int64_t id,
                                       int64_t after) {
  std::vector<v1::Result> results;
  for (const int64_t result :
       connection.SelectIntegers("SELECT id FROM result WHERE job_id = ? AND "
                                 "id > ? ORDER BY id LIMIT 200",
                                 {id, after})) {
    results.push_back(LoadResult(connection, result).value());
  }
  return results;
}

std::vector<v1::CandidateVerdict> LoadJobVerdicts(Connection& connection,
                                                  int64_t id, int64_t after) {
  std::vector<v1::CandidateVerdict> verdicts;
  for (const int64_t verdict :
       connection.SelectIntegers("SELECT id FROM verdict WHERE job_id = ? AND "
                                 "id > ? ORDER BY id LIMIT 200",
                                 {id, after})) {
    verdicts.push_back(LoadVerdict(connection, verdict));
  }
  return verdicts;
}

}  // namespace clharvest
