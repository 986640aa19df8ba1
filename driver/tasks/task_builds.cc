#include "driver/tasks/task_builds.h"

#include "base/strings.h"
#include "driver/judging/outcome_rules.h"
#include "driver/sources/build_input.h"
#include "driver/sources/merged_program.h"
#include "driver/tasks/missing_features.h"
#include "model/launch/workload.h"
#include "model/program/build_options.h"
#include "model/program/program.h"

namespace clharvest {
namespace {

// With less, a compiler may fail for want of room, and not say so.
constexpr uintmax_t kLeastScratchBytes = 16 << 20;
// A worker keeps no more than these. It is replaced before long in any case.
constexpr int kMostKeptBuilds = 128;

}  // namespace

StatusOr<bool> MustRepeatTiming(const Answer& answer, const Machine::Pass& pass,
                                int& repeats) {
  constexpr int kMostRepeats = 20;
  if (answer.failure || (!answer.clock.was_suspended() && pass.IsIntact()))
    return false;
  if (++repeats <= kMostRepeats) return true;
  return Unavailable(
      "the timed runs of one launch were suspended or disturbed {} times in a "
      "row",
      repeats);
}

worker::LaunchRequest TaskBuilds::LaunchOf(const StepKernels& steps,
                                           const v1::LaunchPlan& plan) const {
  worker::LaunchRequest launch;
  *launch.mutable_workload() = WorkloadOf(plan);
  size_t number = 0;
  for (worker::Workload::Step& step :
       *launch.mutable_workload()->mutable_steps()) {
    const StepKernel& kernel = steps.at(number++);
    const Build& build = *Held(kernel.program);
    step.set_handle(build.handle);
    step.set_kernel_name(kernel.name);
    for (const worker::BuiltKernel& built : build.report.kernels()) {
      if (built.name() == kernel.name)
        step.set_kernel_name(built.runtime_name());
    }
  }
  for (const int place : UnreadBuffers(plan)) launch.add_unread_buffers(place);
  launch.set_simulated_whole(MemoryCheckOf(plan) == v1::Result::FULL);
  return launch;
}

std::optional<Ending> Build::Lacks(const std::string& kernel_name) const {
  if (reduction == nullptr) return std::nullopt;
  if (reduction->by_kernel.contains(kernel_name))
    return Ending{v1::UNSUPPORTED_FEATURE,
                  "the device lacks " + reduction->by_kernel.at(kernel_name)};
  // The program is valid, so what still stands in the way is what was not taken
  // out.
  const bool is_lost =
      failure ? failure->outcome == v1::PROGRAM_COMPILATION_FAILURE
              : std::none_of(report.kernels().begin(), report.kernels().end(),
                             [&](const auto& kernel) {
                               return kernel.name() == kernel_name;
                             });
  if (!is_lost) return std::nullopt;
  return Ending{
      v1::UNSUPPORTED_FEATURE,
      fmt::format("the device lacks {}, which the program needs{}",
                  reduction->all, failure ? "\n" + failure->detail : "")};
}

std::optional<Ending> AdmitStep(StepKernel& step, const Build& build,
                                v1::Inputs inputs, bool alone) {
  if (std::optional<Ending> lack = build.Lacks(step.name)) return lack;
  if (build.failure) return build.failure;
  const auto& kernels = build.report.kernels();
  if (kernels.empty())
    return Ending{v1::NO_KERNELS, "the program holds no kernel"};
  const auto built = std::find_if(
      kernels.begin(), kernels.end(),
      [&](const auto& other) { return other.name() == step.name; });
  if (built == kernels.end())
    return Ending{v1::NO_KERNELS,
                  "as this device builds it, the program holds no such kernel"};
  if (!built->opencl_error().empty())
    return Ending{v1::CL_ERROR, built->opencl_error()};
  step.built = *built;
  step.signature = ChooseSignature(step.signature, *built, build.report);
  if (!step.signature) {
    return Ending{v1::UNSUPPORTED_ARGUMENTS,
                  "neither the front end nor the runtime can say what the "
                  "arguments are on this device"};
  }
  return RefuseSignature(*step.signature, inputs, alone);
}

TaskBuilds::TaskBuilds(const TaskContext& context)
    : in_(context), worker_(context.card.worker()) {
  for (const ProgramTask& program : in_.programs) {
    programs_.push_back({CheckOptions(program).ok() && program.own_names &&
                         TakesMergedBuilds(in_.device)});
  }
}

Status TaskBuilds::CheckOptions(const ProgramTask& program) const {
  return CheckBuildOptions(program.program.build_options(),
                           in_.limits.allowed.build_options);
}

StatusOr<Build> TaskBuilds::Ensure(size_t program) {
  // An imported program has not been asked this before.
  if (const Status refusal = CheckOptions(in_.programs[program]);
      !refusal.ok()) {
    return Build{Ending{v1::PROGRAM_COMPILATION_FAILURE, MessageOf(refusal)}};
  }
  while (Held(program) == nullptr) {
    RETURN_IF_ERROR(EnsureWorker());
    const std::vector<size_t> members = CompanyOf(program);
    if (members.size() > 1) {
      RETURN_IF_ERROR(BuildTogether(members));
      continue;
    }
    ASSIGN_OR_RETURN(const std::optional<Build> build, BuildAlone(program));
    if (build && build->failure) {
      RETURN_IF_ERROR(ConfirmBlame(program, *build->failure));
      if (build->failure->outcome == v1::PROGRAM_COMPILATION_FAILURE &&
          build->reduction == nullptr) {
        ASSIGN_OR_RETURN(std::optional<Reduction> reduction,
                         FindMissingFeatures(in_, *this, program));
        if (reduction) {
          programs_[program] = {
              .reduction = std::make_shared<Reduction>(*std::move(reduction))};
          continue;
        }
      }
      return *build;
    }
    programs_[program].build = build;
  }
  return *Held(program);
}

StatusOr<std::optional<Ending>> TaskBuilds::EnsureAll(
    const StepKernels& steps) {
  // A later build may cost the worker that held an earlier one.
  while (!HoldsAll(steps)) {
    for (const StepKernel& step : steps) {
      ASSIGN_OR_RETURN(const Build build, Ensure(step.program));
      if (build.failure) return build.failure;
    }
  }
  return std::nullopt;
}

bool TaskBuilds::HoldsAll(const StepKernels& steps) const {
  return std::ranges::all_of(steps, [&](const StepKernel& step) {
    return Held(step.program) != nullptr;
  });
}

StatusOr<worker::ProbeReply> TaskBuilds::Probe(
    const worker::ProbeRequest& probe) {
  if (!CheckBuildOptions(probe.build_options(),
                         in_.limits.allowed.build_options)
           .ok())
    return worker::ProbeReply();
  RETURN_IF_ERROR(EnsureWorker());
  return worker_->Probe(probe, Seconds(in_.limits.device_seconds), in_.machine,
                        in_.stop);
}

const Build* TaskBuilds::Held(size_t program) const {
  const std::optional<Build>& build = programs_[program].build;
  return build && worker_ != nullptr && worker_->healthy() ? &*build : nullptr;
}

Status TaskBuilds::ConfirmBlame(size_t program, const Ending& failure) {
  const Status proof = EnsureWorker();
  if (absl::IsUnavailable(proof)) {
    return loss_ = Unavailable(
               "{}\nBefore that, {} had ended in {}: {}", MessageOf(proof),
               in_.programs[program].program.path(),
               v1::Outcome_Name(failure.outcome), failure.detail);
  }
  RETURN_IF_ERROR(proof);
  std::error_code unknown;
  const std::filesystem::path scratch =
      std::filesystem::temp_directory_path(unknown);
  if (std::filesystem::space(scratch, unknown).available < kLeastScratchBytes) {
    return ResourceExhausted(
        "the disk that holds {} is full, so builds cannot be trusted",
        scratch.string());
  }
  return OkStatus();
}

Status TaskBuilds::EnsureWorker() {
  if (worker_ != nullptr && worker_->healthy()) return OkStatus();
  RETURN_IF_ERROR(loss_);
  for (State& state : programs_) state.build.reset();
  next_handle_ = 0;
  Status started =
      in_.card.StartWorker(in_.device, in_.limits, in_.machine, in_.stop);
  if (absl::IsUnavailable(started)) loss_ = started;
  return started;
}

std::vector<size_t> TaskBuilds::CompanyOf(size_t program) const {
  const auto options = [&](size_t i) {
    return in_.programs[i].program.build_options();
  };
  std::vector<size_t> members;
  for (size_t i = 0; programs_[program].mergeable && i < programs_.size();
       ++i) {
    if (programs_[i].mergeable && !programs_[i].build &&
        options(i) == options(program)) {
      members.push_back(i);
    }
  }
  return members;
}

Status TaskBuilds::BuildTogether(const std::vector<size_t>& members) {
  std::vector<const ProgramTask*> tasks;
  tasks.reserve(members.size());
  for (const size_t member : members) tasks.push_back(&in_.programs[member]);
  worker::BuildRequest request;
  *request.mutable_program() = MergePrograms(tasks);
  const int handle = next_handle_++;
  ASSIGN_OR_RETURN(const Answer answer, Ask(request, handle));
  const worker::BuildReport& report = answer.reply.build();
  // Only a single build may fail a program, or give it a log.
  const std::set<size_t> at_fault =
      MembersAtFault(report.log(), members.size());
  for (size_t i = 0; i < members.size(); ++i) {
    State& state = programs_[members[i]];
    if (answer.failure || !report.built()) {
      state.mergeable = !at_fault.empty() && !at_fault.contains(i);
      continue;
    }
    Build build{
        .report = ReportOfMember(report, i), .handle = handle, .merged = true};
    const auto& built = build.report.kernels();
    state.mergeable =
        std::ranges::all_of(tasks[i]->kernels, [&](const KernelTask& kernel) {
          return std::any_of(built.begin(), built.end(),
                             [&](const auto& other) {
                               return other.name() == kernel.name &&
                                      other.opencl_error().empty();
                             });
        });
    if (state.mergeable) state.build = std::move(build);
  }
  return OkStatus();
}

StatusOr<std::optional<Build>> TaskBuilds::BuildAlone(size_t program) {
  ProgramTask task = in_.programs[program];
  const std::shared_ptr<const Reduction> reduction =
      programs_[program].reduction;
  if (reduction != nullptr) {
    task.program = reduction->program;
    std::erase_if(task.kernels, [&](const KernelTask& kernel) {
      return reduction->by_kernel.contains(kernel.name);
    });
  }
  worker::BuildRequest request;
  *request.mutable_program() = task.program;
  std::string key = ProgramDigest(task.program);
  for (const auto& [type, bytes] : TypeSizesOf(task)) {
    (*request.mutable_type_sizes())[type] = bytes;
    key += SizeAssertion(type, bytes);
  }
  auto& kept = worker_->kept_builds();
  if (task.is_kept && kept.contains(key))
    return Build{.report = kept.at(key).report,
                 .handle = kept.at(key).handle,
                 .reduction = reduction};
  const bool keeps = task.is_kept && std::ssize(kept) < kMostKeptBuilds;
  const int handle =
      keeps ? -1 - static_cast<int>(kept.size()) : next_handle_++;
  ASSIGN_OR_RETURN(const Answer answer, Ask(request, handle));
  if (answer.failure && worker_->MayHaveInherited(*answer.failure, 1))
    return std::nullopt;
  Build build{answer.failure, answer.reply.build(), handle};
  build.reduction = reduction;
  if (keeps && !build.failure && build.report.built())
    kept[key] = {handle, build.report};
  if (!build.failure && !build.report.built()) {
    build.failure = {v1::PROGRAM_COMPILATION_FAILURE, build.report.log()};
  }
  return build;
}

StatusOr<Answer> TaskBuilds::Ask(worker::BuildRequest request, int handle) {
  request.set_handle(handle);
  request.set_max_log_bytes(in_.limits.log_bytes);
  worker::DriverRequest message;
  *message.mutable_build() = std::move(request);
  // A compiler runs on the host, so the card is free for others meanwhile.
  ASSIGN_OR_RETURN(const auto pass, in_.machine.Share(in_.stop));
  return worker_->Ask(message, Seconds(in_.settings.build_timeout_seconds()),
                      in_.stop);
}

}  // namespace clharvest
