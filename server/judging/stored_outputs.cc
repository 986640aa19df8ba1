#include "server/judging/stored_outputs.h"

#include <algorithm>

#include "base/digest.h"
#include "model/launch/files/npy.h"
#include "model/launch/launch_size.h"
#include "model/launch/workload.h"
#include "model/program/program.h"
#include "server/fleet/fleet.h"
#include "server/jobs/executor.h"
#include "server/jobs/job_setup.h"
#include "server/stored_kernel.h"

namespace clharvest {
namespace {

StatusOr<JobSetup> SetUpFor(Resources& resources, const v1::Result& result,
                            const std::stop_token& stop) {
  v1::DriveSettings settings;
  settings.add_devices(result.recorded_opencl_env());
  StatusOr<JobSetup> setup = SetUpJob(resources, settings, stop);
  if (absl::IsCancelled(setup.status())) return setup.status();
  Fleet* fleet = resources.fleet();
  if (!setup.ok() ||
      (fleet != nullptr && fleet->Capacity(setup->devices.front()) == 0))
    return NotFound("{} is not here to give its buffers", result.opencl_env());
  if (setup->devices.front().device.runtime_digest() !=
      result.runtime_digest()) {
    return NotFound(
        "result {} ran under other runtime variables than are set now",
        result.id());
  }
  return setup;
}

// The first kernel of the first program has the plan.
std::vector<ProgramTask> ProgramsToRun(const std::vector<StoredKernel>& steps,
                                       const v1::LaunchPlan& plan) {
  v1::DynamicParams size;
  size.set_global_size(1);
  size.set_local_size(1);
  std::vector<ProgramTask> programs = ProgramsOfSteps(steps, {size});
  *programs[0].kernels[0].plans[SizeName(size)].mutable_plan() = plan;
  return programs;
}

}  // namespace

StatusOr<LaunchOutput> RunAgain(Resources& resources, Store& store,
                                const v1::Result& result,
                                const v1::LaunchPlan& plan,
                                const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const JobSetup setup, SetUpFor(resources, result, stop));
  ASSIGN_OR_RETURN(const std::vector<StoredKernel> steps,
                   LoadStepKernels(store, result));
  Turnstile::Pass pass;
  if (resources.fleet() == nullptr) {
    ASSIGN_OR_RETURN(pass, resources.express().Enter(stop));
  }
  StatusOr<TaskReport> report =
      Executor{resources, store, setup.catalog, 0, stop}.Run(
          setup.devices.front(),
          {ProgramsToRun(steps, plan), setup.settings, worker::OUTPUT});
  if (!report.ok())
    return Annotate(report.status(), fmt::format("result {}", result.id()));
  LaunchOutput output;
  for (std::string& buffer : *report->mutable_output())
    output.push_back(std::move(buffer));
  return output;
}

Status SendOutputs(Resources& resources, Store& store, const v1::Result& result,
                   const ReproSink& sink, const std::stop_token& stop) {
  if (result.output_digest().empty())
    return FailedPrecondition("result {} has no output: its outcome is {}",
                              result.id(), v1::Outcome_Name(result.outcome()));
  ASSIGN_OR_RETURN(const LaunchOutput output,
                   RunAgain(resources, store, result, result.plan(), stop));
  const worker::Workload workload = WorkloadOf(result.plan());
  if (std::ssize(output) != workload.buffers_size())
    return DataLoss("the device's worker sent the wrong number of buffers");
  Digest digest;
  auto content = output.begin();
  for (const worker::Workload::Buffer& buffer : workload.buffers()) {
    const v1::Argument& type = buffer.content().argument();
    digest.Add(*content);
    if (!type.is_const() && type.kind() != v1::Argument::CONSTANT) {
      RETURN_IF_ERROR(SendFile(buffer.name() + ".npy",
                               NpyHeaderFor(buffer.content()), sink));
      RETURN_IF_ERROR(SendFile(buffer.name() + ".npy", *content, sink));
    }
    ++content;
  }
  v1::ReproPiece note;
  note.set_note(digest.Finish() == result.output_digest()
                    ? "The buffers have the result's output digest."
                    : "The buffers differ from those of the stored run: the "
                      "kernel's output varies.");
  return sink(note);
}

}  // namespace clharvest
