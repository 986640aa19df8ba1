#include <algorithm>
#include <csignal>
#include <cstdio>
#include <map>
#include <tuple>

#include "base/byte_stream.h"
#include "base/launch_file.h"
#include "base/strings.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/result_rows.h"
#include "cli/row_printer.h"
#include "cli/terminal.h"

namespace clharvest {
namespace {

// Follows one job: its progress, its rows and the closing count.
class JobWatcher {
 public:
  JobWatcher(const Options& options, bool print_rows)
      : options_(options), print_rows_(print_rows) {}

  void See(const v1::JobEvent& event) {
    if (event.has_started()) {
      started_ = event.started();
      for (const std::string& warning : started_->warnings()) {
        Say("warning: " + warning);
      }
      if (started_->resumed())
        Say(fmt::format("Carrying on job {}.", started_->job_id()));
      if (print_rows_) {
        printer_.emplace(options_.format, ResultColumns(options_.format));
      }
      if (started_->has_job_id()) {
        progress_.emplace("launches").Update(0, started_->pending_launches());
      }
    }
    if (event.has_result()) See(event.result());
    if (event.has_finished()) skipped_ = event.finished().skipped_launches();
  }

  // Also after a failure, to say what was done before it.
  void Finish() {
    progress_.reset();
    if (printer_) PrintHeld(*printer_);
    if (!started_) return;
    if (skipped_ > 0) {
      Say(fmt::format("Left pending after a timeout at a smaller size: {}.",
                      Count(skipped_, "launch", "launches")));
      if (counts_.empty()) return;
    }
    if (!started_->has_job_id() && counts_.empty()) {
      Say(started_->kernels() == 0
              ? "Nothing to do: no stored kernel with a source is selected."
              : "Nothing to do: all " +
                    Count(started_->stored_launches(), "launch", "launches") +
                    " have a result.");
      return;
    }
    Say(started_->has_job_id()
            ? fmt::format("Job {} added {}; {} already stored.",
                          started_->job_id(), Count(added_, "result"), stored_)
            : fmt::format("Nothing to run: {} already stored.",
                          Count(stored_, "result")));
    for (const auto& [outcome, count] : counts_) {
      Say(fmt::format("{:>8}  {}", count, v1::Outcome_Name(outcome)));
    }
  }

  Status CheckFailOn() const {
    for (const v1::Outcome outcome : options_.fail_on) {
      if (counts_.contains(outcome)) {
        return FailedPrecondition("--fail-on {}: {}", v1::Outcome_Name(outcome),
                                  Count(counts_.at(outcome), "result"));
      }
    }
    return OkStatus();
  }

 private:
  void See(const v1::JobResult& event) {
    const v1::Result& result = event.result();
    ++counts_[result.outcome()];
    ++(event.already_stored() ? stored_ : added_);
    if (printer_) {
      v1::Row row = ResultRow(options_.format, result, event.already_stored());
      if (options_.format == Format::kTable) {
        held_.emplace(Rank{result.static_features_id(), result.opencl_env(),
                           result.gsize(), result.id()},
                      std::move(row));
      } else {
        ShowProgress("");
        printer_->Add(row);
        std::fflush(stdout);
      }
    }
    if (progress_) {
      progress_->Update(event.finished_launches(), event.total_launches());
    }
  }

  void PrintHeld(RowPrinter& printer) {
    for (const auto& [rank, row] : held_) printer.Add(row);
    printer.Finish();
  }

  // A table is sorted by kernel, device and size; other formats stream.
  using Rank = std::tuple<int64_t, std::string, int64_t, int64_t>;

  const Options& options_;
  bool print_rows_;
  std::optional<v1::JobStarted> started_;
  std::optional<RowPrinter> printer_;
  std::optional<Progress> progress_;
  std::map<Rank, v1::Row> held_;
  std::map<v1::Outcome, int64_t> counts_;
  int64_t added_ = 0;
  int64_t stored_ = 0;
  int64_t skipped_ = 0;
};

using JobCall = std::function<Status(const Client::Reader<v1::JobEvent>&)>;

Status Watch(const Options& options, bool print_rows, const JobCall& call) {
  // The job goes on if whoever reads its rows stops; main() reports that.
  std::signal(SIGPIPE, SIG_IGN);
  JobWatcher watcher(options, print_rows);
  const Status status =
      call([&](const v1::JobEvent& event) { watcher.See(event); });
  watcher.Finish();
  return status.ok() ? watcher.CheckFailOn() : status;
}

void SayDetached(const v1::JobEvent& event) {
  const v1::JobStarted& started = event.started();
  if (!started.has_job_id()) return Say("Nothing to do.");
  Say(fmt::format("The server runs {}; `clharvest jobs follow {}` shows them.",
                  Count(started.pending_launches(), "launch", "launches"),
                  started.job_id()));
  Print(fmt::format("{}\n", started.job_id()));
}

Status Follow(const Invocation& call, const v1::DriveRequest& request,
              bool print_rows) {
  if (request.detach()) return call.client.Drive(request, SayDetached, {});
  return Watch(call.options, print_rows, [&](const auto& read) {
    return call.client.Drive(request, read, call.signals.StopOnSignal());
  });
}

void PrintJobs(Format format,
               const google::protobuf::RepeatedPtrField<v1::Job>& jobs) {
  const std::vector<std::string> columns = {"id",
                                            "state",
                                            "finished_launches",
                                            "total_launches",
                                            "created_at",
                                            "finished_at",
                                            "message"};
  RowPrinter printer(format, columns);
  for (const v1::Job& job : jobs) {
    RowBuilder builder;
    for (const std::string& column : columns) builder.Field(job, column);
    printer.Add(builder.row());
  }
  printer.Finish();
}

StatusOr<std::string> ReadFile(const std::filesystem::path& path,
                               const Limits& limits) {
  ASSIGN_OR_RETURN(ByteStream stream, ByteStream::OpenFile(path));
  ASSIGN_OR_RETURN(std::string content,
                   stream.ReadAll(limits.launch_data_bytes));
  if (std::ssize(content) <= limits.launch_data_bytes) return content;
  return OverLimit(limits, &Limits::launch_data_bytes, "the file");
}

// The request that the flags make, with the launch file's part. Flags win.
StatusOr<v1::DriveRequest> RequestOf(const Options& options) {
  v1::DriveRequest request = options.drive;
  if (options.launch_file.empty()) return request;
  const std::filesystem::path path = options.launch_file;
  const auto read_data = [&](const std::string& name) {
    const auto content = ReadFile(path.parent_path() / name, options.limits);
    return content.ok() ? content : Annotate(content.status(), name);
  };
  const StatusOr<std::string> text = ReadFile(path, options.limits);
  StatusOr<LaunchFile> file =
      text.ok() ? ParseLaunchFile(*text, read_data) : text.status();
  if (!file.ok()) return Annotate(file.status(), path.string());
  v1::DriveSettings& settings = *request.mutable_settings();
  *settings.mutable_launch() = std::move(file->spec);
  if (!options.seed_given) settings.set_seed(file->seed.value_or(0));
  if (settings.inputs() == v1::INPUTS_UNSPECIFIED)
    settings.set_inputs(file->inputs);
  return request;
}

Status CountWork(const Invocation& call, const v1::DriveRequest& request) {
  const auto print = [&](const v1::JobEvent& event) {
    const v1::JobStarted& work = event.started();
    RowPrinter printer(
        call.options.format,
        {"kernels", "devices", "pending_launches", "stored_launches"});
    printer.Add(RowBuilder()
                    .Integer(work.kernels())
                    .Integer(work.devices_size())
                    .Integer(work.pending_launches())
                    .Integer(work.stored_launches())
                    .row());
    printer.Finish();
  };
  return call.client.Drive(request, print, {});
}

}  // namespace

StatusOr<ExitCode> DriveCommand(const Invocation& call) {
  ASSIGN_OR_RETURN(const v1::DriveRequest request, RequestOf(call.options));
  // A campaign's rows are wanted only if a format is asked for.
  RETURN_IF_ERROR(request.dry_run()
                      ? CountWork(call, request)
                      : Follow(call, request, call.options.format_given));
  return kDone;
}

StatusOr<ExitCode> JobsCommand(const Invocation& call) {
  const Options& options = call.options;
  if (const std::optional<int64_t> id = options.job_to_follow) {
    RETURN_IF_ERROR(Watch(options, options.format_given, [&](const auto& read) {
      return call.client.FollowJob(*id, read, call.signals.StopOnSignal());
    }));
  } else if (options.job_to_cancel) {
    ASSIGN_OR_RETURN(const v1::Job job,
                     call.client.CancelJob(*options.job_to_cancel));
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

StatusOr<ExitCode> RunCommand(const Invocation& call) {
  ASSIGN_OR_RETURN(v1::DriveRequest request, RequestOf(call.options));
  // A misspelt device should not cost the time of adding a corpus.
  if (!request.settings().devices().empty()) {
    v1::ListDevicesRequest devices;
    *devices.mutable_devices() = request.settings().devices();
    RETURN_IF_ERROR(call.client.ListDevices(devices).status());
  }
  v1::KernelSelection& selection = *request.mutable_selection();
  ASSIGN_OR_RETURN(const AddSummary summary,
                   AddSources(call, [&](const v1::AddedProgram& program) {
                     for (const v1::Kernel& kernel : program.kernels()) {
                       selection.add_kernel_ids(kernel.id());
                     }
                   }));
  Say(summary.text);
  // An empty selection would mean every stored kernel.
  if (selection.kernel_ids().empty()) return summary.exit_code;
  request.set_include_stored(true);
  RETURN_IF_ERROR(Follow(call, request, true));
  return summary.exit_code;
}

}  // namespace clharvest
