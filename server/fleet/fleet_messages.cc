#include "server/fleet/fleet_messages.h"

#include <algorithm>

#include "base/digest.h"
#include "driver/judging/soundness.h"
#include "model/launch/launch_data.h"
#include "model/launch/launch_size.h"
#include "model/launch/scalar_type.h"
#include "model/program/build_options.h"
#include "model/program/program.h"
#include "server/fleet/fleet_version.h"
#include "server/jobs/job_settings.h"

namespace clharvest {

Queue TaskQueue(const SelectedDevice& selected) {
  // A device's name may hold what a subject may not.
  return {kTaskStream,
          Digest()
              .AddField("device", selected.device.name())
              .AddField("runtime", selected.device.runtime_digest())
              .AddField("host",
                        selected.on_this_host ? selected.device.hostname() : "")
              .FinishShort()};
}

// A task's end must not overtake findings that are delivered again.
Queue AnswerQueue() { return {"results", "server", true}; }

worker::FleetTask ToMessage(const Task& task) {
  worker::FleetTask message;
  message.set_clharvest_version(FleetVersion());
  *message.mutable_settings() = task.settings;
  message.set_purpose(task.purpose);
  if (task.purpose == worker::JUDGE) *message.mutable_judging() = task.judging;
  for (const ProgramTask& program : task.programs) {
    worker::FleetTask::Program& entry = *message.add_programs();
    *entry.mutable_program() = program.program;
    entry.set_dialect_is_known(program.dialect.has_value());
    if (program.dialect) *entry.mutable_dialect() = *program.dialect;
    for (const KernelTask& kernel : program.kernels) {
      worker::FleetTask::Kernel& part = *entry.add_kernels();
      part.set_id(kernel.id);
      part.set_name(kernel.name);
      part.mutable_later_steps()->Add(kernel.later_steps.begin(),
                                      kernel.later_steps.end());
      if (kernel.signature) *part.mutable_signature() = *kernel.signature;
      part.mutable_sizes()->Add(kernel.sizes.begin(), kernel.sizes.end());
      part.mutable_attempts()->insert(kernel.attempts.begin(),
                                      kernel.attempts.end());
      part.mutable_plans()->insert(kernel.plans.begin(), kernel.plans.end());
    }
  }
  return message;
}

StatusOr<Task> FromMessage(const worker::FleetTask& message,
                           const Limits& limits) {
  RETURN_IF_ERROR(CheckFleetVersion(message.clharvest_version()));
  RETURN_IF_ERROR(CheckAllIsKnown(message));
  Task task{.purpose = message.purpose(), .judging = message.judging()};
  v1::DriveSettings settings = message.settings();
  // The kernels have the sizes.
  settings.clear_dynamic_params();
  ASSIGN_OR_RETURN(task.settings, CompleteSettings(settings, limits, 1));
  for (const worker::FleetTask::Program& entry : message.programs()) {
    ProgramTask& program = task.programs.emplace_back();
    ASSIGN_OR_RETURN(program.program,
                     CanonicalProgram(entry.program(), limits));
    if (entry.dialect_is_known()) program.dialect = entry.dialect();
    // Otherwise this machine's set-up would be stored as the kernel's outcome.
    const std::string& options = program.program.build_options();
    if (CheckBuildOptions(options, {message.allowed_build_options().begin(),
                                    message.allowed_build_options().end()})
            .ok()) {
      RETURN_IF_ERROR(CheckBuildOptions(options, limits.allowed.build_options));
    }
    for (const worker::FleetTask::Kernel& part : entry.kernels()) {
      KernelTask& kernel = program.kernels.emplace_back(KernelTask{
          .id = part.id(),
          .name = part.name(),
          .attempts = {part.attempts().begin(), part.attempts().end()},
          .plans = {part.plans().begin(), part.plans().end()},
          .later_steps = {part.later_steps().begin(),
                          part.later_steps().end()}});
      if (part.has_signature() && IsSoundSignature(part.signature()))
        kernel.signature = part.signature();
      for (const v1::DynamicParams& size : part.sizes()) {
        ASSIGN_OR_RETURN(kernel.sizes.emplace_back(), CanonicalSize(size));
      }
    }
  }
  return task;
}

worker::FleetAnswer::Finding ToMessage(Finding finding) {
  worker::FleetAnswer::Finding message;
  if (finding.result.has_plan())
    DropDataContent(*finding.result.mutable_plan());
  *message.mutable_result() = std::move(finding.result);
  message.mutable_samples()->Add(finding.samples.begin(),
                                 finding.samples.end());
  message.set_launches(finding.launches);
  return message;
}

}  // namespace clharvest
