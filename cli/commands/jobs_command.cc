#include "base/strings.h"
#include "cli/commands/commands.h"
#include "cli/flags/flag_groups.h"
#include "cli/output/job_watcher.h"
#include "cli/output/row_printer.h"
#include "cli/output/terminal.h"
#include "cli/output/tuning_watcher.h"

namespace clharvest {
namespace {

struct JobsOptions {
  std::optional<int64_t> job_to_follow;
  std::optional<int64_t> job_to_cancel;
  std::string t4_file;
};

void PrintJobs(Format format,
               const google::protobuf::RepeatedPtrField<v1::Job>& jobs) {
  const std::vector<std::string> columns = {
      "id",         "state",       "finished_launches", "total_launches",
      "created_at", "finished_at", "message",           "kind"};
  RowPrinter printer(format, columns);
  for (const v1::Job& job : jobs) {
    RowBuilder builder;
    for (const std::string& column : columns) builder.Field(job, column);
    printer.Add(builder.row());
  }
  printer.Finish();
}

void JobsFlags(const Flags& flags, Options& /*options*/, JobsOptions& own) {
  const auto action = std::make_shared<std::string>("list");
  flags.Path("action", "list|follow|cancel", "What to do (default: list)",
             *action);
  flags.Number("id", "A job's id", 1, [action, &own](int64_t id) {
    (*action == "follow" ? own.job_to_follow : own.job_to_cancel) = id;
  });
  flags.Path("--t4", "FILE",
             "After following a tuning, write it in the T4 format",
             own.t4_file);
  flags.Then([action, &own] {
    if (!own.t4_file.empty() && !own.job_to_follow)
      throw UsageError("--t4 goes with follow ID");
    const bool has_id = own.job_to_follow || own.job_to_cancel;
    if (has_id ? *action != "follow" && *action != "cancel" : *action != "list")
      throw UsageError("jobs takes list, follow ID or cancel ID");
  });
}

StatusOr<ExitCode> JobsCommand(const Invocation& call, const JobsOptions& own) {
  const Options& options = call.options;
  if (const std::optional<int64_t> id = own.job_to_follow) {
    RETURN_IF_ERROR(
        WatchJob(options, options.format_given, [&](const auto& read) {
          return call.client.FollowJob(*id, read, call.signals.StopOnSignal());
        }));
    if (!own.t4_file.empty())
      RETURN_IF_ERROR(SaveT4File(call.client, *id, own.t4_file));
  } else if (own.job_to_cancel) {
    ASSIGN_OR_RETURN(const v1::Job job,
                     call.client.CancelJob(*own.job_to_cancel));
    Say(job.state() == v1::Job::CANCELLED
            ? fmt::format("Job {} is cancelled; its results stay.", job.id())
            : fmt::format("Job {} had already ended.", job.id()));
  } else {
    ASSIGN_OR_RETURN(const v1::ListJobsResponse response,
                     call.client.ListJobs());
    PrintJobs(options.format, response.jobs());
  }
  return kDone;
}

}  // namespace

CliCommand DeclareJobs(const Flags& flags, Options& options) {
  return WithOwnOptions(flags, options, JobsFlags, JobsCommand);
}

}  // namespace clharvest
