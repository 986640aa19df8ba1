#include "driver/tasks/replay.h"

#include <algorithm>
#include <random>

#include "driver/tasks/card_launcher.h"
#include "model/launch/launch_size.h"

namespace clharvest {
namespace {

// Well within a worker's longest reply.
constexpr int64_t kOutputPartBytes = int64_t{16} << 20;

class Replayer {
 public:
  Replayer(const TaskContext& context, TaskBuilds& builds,
           const std::vector<PlannedLaunch>& launches)
      : in_(context),
        builds_(builds),
        launcher_(context, builds),
        kernels_(launches) {}

  // Without `terms`, it runs the one launch for its output.
  StatusOr<Replay> Run(const worker::AlternateRequest* terms) {
    std::vector<StepKernels> steps;
    StepKernels all;
    for (const PlannedLaunch& launch : kernels_) {
      ASSIGN_OR_RETURN(
          steps.emplace_back(),
          StepKernelsOf(in_.programs, launch.program,
                        in_.programs[launch.program].kernels.front()));
      all.insert(all.end(), steps.back().begin(), steps.back().end());
    }
    while (true) {
      ASSIGN_OR_RETURN(const std::optional<Ending> failure,
                       builds_.EnsureAll(all));
      if (failure) return Replay{failure};
      std::vector<worker::LaunchRequest> launches;
      for (size_t i = 0; i < steps.size(); ++i) {
        worker::LaunchRequest& launch =
            launches.emplace_back(builds_.LaunchOf(steps[i], kernels_[i].plan));
        launch.mutable_workload()->set_jitter(kernels_[i].jitter);
      }
      ASSIGN_OR_RETURN(Replay replay, terms == nullptr
                                          ? RunOnce(launches[0])
                                          : TimeInTurns(launches, *terms));
      // The worker is still healthy if the runtime refused the group.
      if (!replay.failure || builds_.worker().healthy()) return replay;
      ASSIGN_OR_RETURN(
          const Blame blame,
          launcher_.Apportion(kernels_.front().program, reach_,
                              CountPrograms(all) + 1, *replay.failure));
      if (blame != Blame::kUnproven) return replay;
    }
  }

 private:
  StatusOr<LaunchAnswer> Launch(const worker::DriverRequest& request,
                                int launches) {
    ASSIGN_OR_RETURN(
        LaunchAnswer answer,
        launcher_.Launch(request,
                         Seconds(launches * in_.settings.timeout_seconds())));
    if (answer.is_out_of_memory())
      return Unavailable("it is out of memory: {}",
                         answer.reply.opencl_error());
    reach_ = answer.reach;
    return answer;
  }

  StatusOr<Replay> RunOnce(const worker::LaunchRequest& launch) {
    ASSIGN_OR_RETURN(const auto pass, in_.PassToRun());
    worker::DriverRequest request;
    *request.mutable_collect() = launch;
    ASSIGN_OR_RETURN(const Answer answer, Launch(request, 1));
    if (answer.failure) return Replay{answer.failure};
    const std::string& trespass = answer.reply.observations().trespass();
    if (trespass.empty()) return FetchOutput(launch);
    // What was written beyond the guard regions may have damaged the worker.
    builds_.worker().Retire();
    return Replay{Ending{v1::OUT_OF_BOUNDS, trespass}};
  }

  StatusOr<Replay> FetchOutput(const worker::LaunchRequest& launch) {
    worker::DriverRequest request;
    Answer answer;
    Replay replay;
    for (const auto& planned : launch.workload().buffers()) {
      const int64_t bytes = BufferBytes(planned.content());
      worker::OutputRequest& part = *request.mutable_read_output();
      part.set_buffer(static_cast<int>(replay.output.size()));
      std::string& buffer = replay.output.emplace_back();
      while (!answer.failure && std::ssize(buffer) < bytes) {
        part.set_offset(std::ssize(buffer));
        part.set_bytes(std::min(kOutputPartBytes, bytes - part.offset()));
        ASSIGN_OR_RETURN(
            answer,
            builds_.worker().Ask(
                request, Seconds(in_.settings.timeout_seconds()), in_.stop));
        buffer += answer.reply.output();
        if (!answer.failure &&
            std::ssize(answer.reply.output()) != part.bytes())
          return Garbled();
      }
    }
    return answer.failure ? Replay{answer.failure} : std::move(replay);
  }

  StatusOr<Replay> TimeInTurns(
      const std::vector<worker::LaunchRequest>& launches,
      const worker::AlternateRequest& terms) {
    worker::DriverRequest request;
    worker::AlternateRequest& asked = *request.mutable_alternate() = terms;
    asked.mutable_candidate()->MergeFrom(launches[0]);
    if (launches.size() > 1) *asked.mutable_reference() = launches[1];
    LaunchAnswer answer;
    bool is_spoiled = true;
    std::random_device entropy;
    for (int repeats = 0; is_spoiled && !answer.reply.has_disputed_secret();) {
      asked.set_secret(std::uniform_int_distribution<uint64_t>()(entropy));
      ASSIGN_OR_RETURN(const auto pass, in_.PassToTime());
      ASSIGN_OR_RETURN(answer, Launch(request, 2));
      ASSIGN_OR_RETURN(is_spoiled, MustRepeatTiming(answer, pass, repeats));
    }
    const worker::DriverReply& reply = answer.reply;
    Replay replay{answer.failure};
    if (!answer.failure && reply.has_disputed_secret()) {
      ASSIGN_OR_RETURN(replay, FetchOutput(launches[0]));
      replay.disputed_secret = reply.disputed_secret();
    }
    if (replay.failure) return Replay{replay.failure};
    if (is_spoiled) return replay;
    replay.candidate.assign(reply.timings().samples().begin(),
                            reply.timings().samples().end());
    replay.reference.assign(reply.reference_timings().samples().begin(),
                            reply.reference_timings().samples().end());
    replay.launch_floor_ns = answer.launch_floor_ns;
    replay.clock = builds_.worker().clock_kind();
    return replay;
  }

  Replay Garbled() {
    builds_.worker().Retire();
    return {Ending{v1::DRIVER_CRASH, "the worker sent a malformed reply"}};
  }

  const TaskContext& in_;
  TaskBuilds& builds_;
  CardLauncher launcher_;
  const std::vector<PlannedLaunch>& kernels_;
  // Of the last launch.
  Reach reach_ = Reach::kNothing;
};

}  // namespace

StatusOr<Replay> RunForOutput(const TaskContext& context, TaskBuilds& builds,
                              const PlannedLaunch& launch) {
  return Replayer(context, builds, {launch}).Run(nullptr);
}

StatusOr<Replay> RunInTurns(const TaskContext& context, TaskBuilds& builds,
                            const std::vector<PlannedLaunch>& launches,
                            const worker::AlternateRequest& terms) {
  return Replayer(context, builds, launches).Run(&terms);
}

StatusOr<TaskReport> RunOutputTask(const TaskContext& context,
                                   TaskBuilds& builds) {
  const KernelTask& kernel = context.programs.at(0).kernels.at(0);
  const v1::LaunchPlan& plan =
      kernel.plans.at(SizeName(kernel.sizes.at(0))).plan();
  ASSIGN_OR_RETURN(Replay replay, RunForOutput(context, builds, {0, plan}));
  if (replay.failure) {
    return Refusal(FailedPrecondition("it ends in {} when it is run again: {}",
                                      v1::Outcome_Name(replay.failure->outcome),
                                      replay.failure->detail));
  }
  TaskReport report;
  for (std::string& buffer : replay.output)
    report.add_output(std::move(buffer));
  return report;
}

}  // namespace clharvest
