#include "driver/tasks/task_run.h"

#include <algorithm>

#include "driver/tasks/plans/task_dialects.h"
#include "driver/tasks/program_run.h"

namespace clharvest {
namespace {

void Number(const std::vector<ProgramTask>& programs, Finding& finding) {
  v1::Result& result = finding.result;
  for (const ProgramTask& program : programs) {
    const auto kernel = std::ranges::find(
        program.kernels, result.static_features_id(), &KernelTask::id);
    if (kernel == program.kernels.end()) continue;
    if (!result.has_gsize()) finding.launches = std::ssize(kernel->sizes);
    if (kernel->attempts.contains(result.requested_size()))
      result.set_attempt(kernel->attempts.at(result.requested_size()));
  }
}

}  // namespace

StatusOr<TaskReport> RunDriveTask(const TaskContext& context,
                                  TaskBuilds& builds,
                                  IdlePool<CheckerProcess>& idle_checkers,
                                  const FindingSink& sink) {
  const FindingSink numbered = [&](Findings findings) {
    int64_t attempt = 0;
    for (Finding& finding : findings.results) {
      // The rows of a sequence come together, and are one attempt.
      if (finding.result.step() == 0) {
        Number(context.programs, finding);
        attempt = finding.result.attempt();
      }
      finding.result.set_attempt(attempt);
    }
    return sink(std::move(findings));
  };
  LaunchQueue queue(context, builds, numbered);
  TaskReport report;
  const auto run_all = [&]() -> Status {
    for (size_t i = 0; i < context.programs.size(); ++i) {
      for (size_t done = 0; done < queue.FirstWaiting(i); ++done)
        builds.KeepApart(done);
      CheckerClient checker(ProgramToSimulate(context.programs[i]),
                            context.limits, idle_checkers, context.read_data);
      checker.Prepare();
      // A later worker may fail where this one did not, so keep its answer.
      ASSIGN_OR_RETURN(const Build build, builds.Ensure(i));
      ProgramRun run(context, builds, i, queue, checker);
      for (const KernelTask& kernel : context.programs[i].kernels) {
        if (!kernel.sizes.empty())
          RETURN_IF_ERROR(run.RunKernel(kernel, build));
      }
      report.set_skipped(report.skipped() + run.skipped());
      TaskReport::Names& names = *report.add_kernel_names();
      for (const auto& built : build.report.kernels())
        names.add_names(built.name());
    }
    return queue.Flush();
  };
  const Status status = run_all();
  for (const std::string& cause : queue.left_pending())
    report.add_left_pending(cause);
  if (status.ok()) return report;
  queue.Salvage().IgnoreError();
  return status;
}

StatusOr<TaskReport> RunMeasureTask(const TaskContext& context,
                                    TaskBuilds& builds,
                                    IdlePool<CheckerProcess>& idle_checkers,
                                    const FindingSink& sink) {
  TaskReport report;
  const FindingSink measure = [&](Findings findings) {
    for (const Finding& finding : findings.results) {
      const v1::Result& result = finding.result;
      if (result.run_count() == 0) continue;
      worker::Measured& measured = *report.add_measured();
      measured.set_kernel_id(result.static_features_id());
      measured.set_median_ns(result.kernel_time_median_ns());
      measured.set_launch_floor_ns(result.launch_floor_ns());
      measured.set_run_ns(result.kernel_time_ns() + result.transfer_time_ns());
    }
    std::erase_if(findings.results, [](const Finding& finding) {
      return !finding.result.broke_device();
    });
    return findings.results.empty() && !findings.activity
               ? OkStatus()
               : sink(std::move(findings));
  };
  ASSIGN_OR_RETURN(const TaskReport driven,
                   RunDriveTask(context, builds, idle_checkers, measure));
  *report.mutable_left_pending() = driven.left_pending();
  return report;
}

}  // namespace clharvest
