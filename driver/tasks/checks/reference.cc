#include "driver/tasks/checks/reference.h"

#include <algorithm>

#include "base/strings.h"
#include "driver/judging/outcome_rules.h"
#include "driver/judging/wider_inputs.h"
#include "driver/tasks/replay.h"
#include "model/launch/launch_data.h"
#include "model/launch/launch_size.h"
#include "model/launch/scalar_type.h"

namespace clharvest {

StatusOr<TaskReport> Reference::Prepare(
    IdlePool<CheckerProcess>& idle_checkers) {
  ASSIGN_OR_RETURN(files_, ReadDataFiles(LargeFilesOf(in_.settings.launch()),
                                         in_.read_data));
  if (!terms_.launches().empty()) return RepeatLaunches();
  KernelLauncher launcher(in_, builds_, 0, idle_checkers);
  return ChooseLaunches(launcher);
}

StatusOr<TaskReport> Reference::ChooseLaunches(KernelLauncher& launcher) {
  TaskReport report;
  for (int i = 0; i < terms_.seeds(); ++i) {
    const int64_t seed = in_.settings.seed() + i;
    ASSIGN_OR_RETURN(LaunchRun run, launcher.Run(seed, terms_.stored_plans()));
    const v1::Outcome outcome = run.result.outcome();
    if (!HasOutput(outcome) ||
        (outcome == v1::NO_OUTPUT && !terms_.only_reference()))
      return Unfit({outcome, run.result.detail()});
    worker::MadePlan& made = *report.add_plans();
    made.set_kernel_id(kernel().id);
    made.set_requested_size(run.result.requested_size());
    made.mutable_planned()->set_planner_version(run.result.planner_version());
    DropDataContent(*made.mutable_planned()->mutable_plan() =
                        run.result.plan());
    if (const Status chosen = ChooseOutputs(run.result.plan()); !chosen.ok())
      return Refusal(chosen);
    if (i % 2 == 1 && in_.settings.inputs() == v1::INPUTS_AUTO)
      RETURN_IF_ERROR(Widen(launcher, run));
    DropDataContent(*report.add_launches() = run.result.plan());
    runs_.push_back(std::move(run));
  }
  if (const Status fit = CheckOutputs(); !fit.ok()) return Refusal(fit);
  v1::ReferenceRun& event = *report.mutable_reference();
  event.set_static_features_id(kernel().id);
  event.set_opencl_env(in_.device.name());
  *event.mutable_plan() = report.launches(0);
  *event.mutable_outputs() = Buffers(runs_.front());
  return report;
}

StatusOr<TaskReport> Reference::RepeatLaunches() {
  for (const v1::LaunchPlan& launch : terms_.launches()) {
    LaunchRun& run = runs_.emplace_back();
    v1::LaunchPlan& plan = *run.result.mutable_plan() = launch;
    if (!RestoreDataContent(in_.settings.launch(), plan))
      return Internal("the task lacks a data file of the reference");
    ASSIGN_OR_RETURN(Replay replay, RunReplay(in_, builds_, {{0, plan}}));
    if (replay.failure) return Unfit(*replay.failure);
    run.output = std::move(replay.output);
  }
  RETURN_IF_ERROR(ChooseOutputs(runs_.front().result.plan()));
  return TaskReport();
}

// Repeats the run on wider inputs, and takes that in its place unless they are
// outside the kernel's domain.
Status Reference::Widen(KernelLauncher& launcher, LaunchRun& run) const {
  const v1::LaunchPlan& plan = run.result.plan();
  v1::LaunchSpec own;
  for (int i = 0; i < plan.arguments_size(); ++i) {
    if (plan.arguments(i).argument().kind() != v1::Argument::LOCAL) continue;
    v1::ArgumentSpec& buffer = *own.add_arguments();
    buffer.set_position(i);
    buffer.set_elements(plan.arguments(i).elements());
  }
  StatusOr<LaunchRun> wide = launcher.RunOn(WithWiderInputs(plan), own);
  if (!wide.ok())
    return absl::IsInvalidArgument(wide.status()) ? OkStatus() : wide.status();
  const v1::Result& result = wide->result;
  // Where nothing simulates the wide run, only the device can speak against it.
  const bool has_new_flaw =
      result.memory_check() != v1::Result::NONE &&
      (result.has_race() != run.result.has_race() ||
       result.has_unset_read() != run.result.has_unset_read() ||
       result.plan().check().notes_size() > plan.check().notes_size());
  if (result.outcome() != run.result.outcome() || has_new_flaw)
    return OkStatus();
  const Written written =
      CountWritten(result.plan(), files_, wide->output, compared_);
  if (written.finite > 0 &&
      written.not_finite <=
          CountWritten(plan, files_, run.output, compared_).not_finite)
    run = *std::move(wide);
  return OkStatus();
}

Status Reference::ChooseOutputs(const v1::LaunchPlan& plan) {
  const std::vector<int> buffers = BufferPositions(plan);
  if (terms_.outputs().empty()) compared_ = buffers;
  for (const std::string& name : terms_.outputs()) {
    const auto found = std::ranges::find_if(buffers, [&](int position) {
      return plan.arguments(position).argument().name() == name ||
             ParseInteger(name) == position;
    });
    if (found == buffers.end()) {
      return InvalidArgument(
          "the output '{}' is no buffer or image of {}", name,
          Declaration(kernel().name,
                      kernel().signature.value_or(v1::Signature())));
    }
    if (std::ranges::count(compared_, *found) == 0) compared_.push_back(*found);
  }
  return OkStatus();
}

Status Reference::CheckOutputs() const {
  const v1::LaunchPlan& plan = runs_.front().result.plan();
  if (!terms_.only_reference() &&
      CountWritten(plan, files_, runs_.front().output, compared_).finite == 0) {
    return FailedPrecondition(
        "at {} the reference writes no finite number to the buffers that are "
        "compared, so a match would mean nothing",
        SizeName(kernel().sizes.at(0)));
  }
  int64_t bytes = 0;
  for (const int position : compared_)
    bytes += BufferBytes(plan.arguments(position));
  if (terms_.return_outputs() && bytes > in_.limits.launch_data_bytes) {
    return OverLimit(in_.limits, &Limits::launch_data_bytes,
                     "the output to return, " + ReadableBytes(bytes) + ",");
  }
  return OkStatus();
}

TaskReport Reference::Unfit(const Ending& ending) const {
  return Refusal(FailedPrecondition("the reference ends in {} at {} on {}: {}",
                                    v1::Outcome_Name(ending.outcome),
                                    SizeName(kernel().sizes.at(0)),
                                    in_.device.name(), ending.detail));
}

google::protobuf::RepeatedPtrField<v1::OutputBuffer> Reference::Buffers(
    const LaunchRun& run) const {
  google::protobuf::RepeatedPtrField<v1::OutputBuffer> buffers;
  const v1::LaunchPlan& plan = runs_.front().result.plan();
  const std::vector<int> positions = BufferPositions(plan);
  for (size_t i = 0; terms_.return_outputs() && i < run.output.size(); ++i) {
    if (std::ranges::count(compared_, positions[i]) == 0) continue;
    v1::OutputBuffer& buffer = *buffers.Add();
    *buffer.mutable_argument() = plan.arguments(positions[i]).argument();
    *buffer.mutable_image_shape() = plan.arguments(positions[i]).image_shape();
    buffer.set_content(run.output[i]);
  }
  return buffers;
}

}  // namespace clharvest
