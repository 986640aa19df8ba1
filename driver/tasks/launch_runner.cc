#include "driver/tasks/launch_runner.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "driver/judging/buffer_growth.h"
#include "driver/judging/outcome_rules.h"
#include "driver/judging/simulator_comparison.h"
#include "model/launch/workload.h"

namespace clharvest {
namespace {

// A deadline of 0 would mean none.
constexpr double kShortestDeadline = 1e-9;
// For the last timed run of a short launch, and its reply.
constexpr Seconds kTimingGrace = std::chrono::milliseconds(500);
// A CPU also takes a while to map and sweep the memory that evicts its caches.
constexpr Seconds kColdGrace(5);

bool MayLoop(const v1::Program& program) {
  static const RE2 loop(R"(\b(for|while|goto)\b)");
  return RE2::PartialMatch(program.source(), loop) ||
         std::any_of(program.headers().begin(), program.headers().end(),
                     [](const v1::Header& header) {
                       return RE2::PartialMatch(header.source(), loop);
                     });
}

// Every result of a launch starts from this.
void ClearObserved(v1::Result& result) {
  result.clear_phase();
  result.clear_output_digest();
  result.clear_printf_output();
  result.clear_simulator_match();
  result.clear_capture_match();
}

}  // namespace

Status LaunchRunner::Judge(PendingLaunch& launch, const Planning& planning) {
  if (planning.planned.has_expected())
    launch.expected = planning.planned.expected();
  RETURN_IF_ERROR(Check(launch, &planning));
  RETURN_IF_ERROR(Recover(launch, &planning));
  RETURN_IF_ERROR(GrowWhileOverrun(launch, planning));
  if (launch.ending.outcome == v1::WRONG_OUTPUT)
    launch.to_time = WantsTimes(v1::WRONG_OUTPUT);
  return OkStatus();
}

Status LaunchRunner::GrowWhileOverrun(PendingLaunch& launch,
                                      const Planning& planning) {
  // A far overrun misses the guard regions, and may crash a CPU's worker.
  const auto is_overrun = [](const PendingLaunch& tried) {
    const v1::Result& result = tried.result;
    if (result.broke_device()) return false;
    return tried.ending.outcome == v1::OUT_OF_BOUNDS ||
           (tried.ending.outcome == v1::DRIVER_CRASH &&
            result.phase() == v1::Result::CHECK &&
            result.memory_check() == v1::Result::NONE);
  };
  if (planning.is_borrowed || !is_overrun(launch)) return OkStatus();
  BufferGrowth growth(planning.request, launch.result.plan());
  PendingLaunch grown = launch;
  v1::LaunchPlan& plan = *grown.result.mutable_plan();
  while (
      is_overrun(grown) && growth.Grow(grown.seen, plan) &&
      !RefusePlan(plan, BuiltKernelsOf(launch.steps), in_.device, in_.limits)) {
    RETURN_IF_ERROR(Check(grown, &planning));
    RETURN_IF_ERROR(Recover(grown, &planning));
  }
  if (!is_overrun(grown)) {
    plan.mutable_check()->add_notes(
        "the buffers that were first planned proved too short on the device, "
        "and were lengthened");
    launch = std::move(grown);
  } else if (launch.ending.outcome == v1::OUT_OF_BOUNDS &&
             growth.IsToBlame(grown.seen)) {
    launch.ending = {v1::UNSUPPORTED_ARGUMENTS,
                     "clharvest could not plan a valid launch, which may be no "
                     "fault of the kernel: " +
                         launch.ending.detail};
  }
  return OkStatus();
}

StatusOr<bool> LaunchRunner::EnsureBuilt(PendingLaunch& launch) {
  ASSIGN_OR_RETURN(const std::optional<Ending> failure,
                   builds_.EnsureAll(launch.steps));
  if (!failure) return true;
  if (failure->outcome == v1::PROGRAM_COMPILATION_FAILURE) {
    return Unavailable("{} built a program once but not again: {}",
                       in_.device.name(), failure->detail);
  }
  launch.result.set_phase(v1::Result::BUILD);
  launch.ending = *failure;
  launch.to_time = launch.failed = false;
  return false;
}

Status LaunchRunner::Check(PendingLaunch& launch, const Planning* planning) {
  v1::Result& result = launch.result;
  ClearObserved(result);
  launch.seen.Clear();
  launch.times.clear();
  launch.time_left = Seconds(in_.settings.timeout_seconds());
  ASSIGN_OR_RETURN(const bool built, EnsureBuilt(launch));
  if (!built) return OkStatus();
  ASSIGN_OR_RETURN(auto pass, in_.PassToRun());
  ASSIGN_OR_RETURN(const Answer answer, Ask(launch, v1::Result::CHECK));
  pass = {};
  if (launch.reach == Reach::kKernel) result.set_printf_output(answer.printed);
  if (answer.failure) return OkStatus();
  const worker::Observations& seen = launch.seen = answer.reply.observations();
  launch.ending = JudgeOutput(seen, in_.settings.inputs());
  if (launch.ending.outcome == v1::OUT_OF_BOUNDS) {
    // What was written beyond the guard regions may have damaged the worker.
    builds_.worker().Retire();
    launch.failed = true;
    return OkStatus();
  }
  result.set_output_digest(seen.output_digest());
  result.set_capture_match(seen.capture_match());
  RETURN_IF_ERROR(AskSecondOpinion(launch, planning));
  if (launch.ending.outcome == v1::WRONG_OUTPUT) {
    // Like a crash, it counts only if it shows in a fresh worker too.
    builds_.worker().Retire();
    launch.failed = true;
    return OkStatus();
  }
  launch.to_time = WantsTimes(launch.ending.outcome);
  return DoubtLoops(launch);
}

Status LaunchRunner::DoubtLoops(PendingLaunch& launch) {
  v1::Result& result = launch.result;
  const auto has_loop = [&](const StepKernel& step) {
    return MayLoop(in_.programs[step.program].program);
  };
  const bool is_long = result.plan().check().too_long();
  const bool is_unseen = result.memory_check() == v1::Result::NONE;
  if (result.simulator_match() != v1::OUTPUT_MATCH_UNSPECIFIED ||
      !(is_long || (is_unseen && std::ranges::any_of(launch.steps, has_loop))))
    return OkStatus();
  ASSIGN_OR_RETURN(const auto pass, in_.PassToRun());
  ASSIGN_OR_RETURN(
      const bool cuts,
      builds_.worker().CutsLoops(Seconds(in_.limits.device_seconds), in_.stop));
  if (!cuts) return OkStatus();
  launch.to_time = false;
  if (is_long && is_unseen) {
    ClearObserved(result);
    launch.ending = {v1::INVALID_DYNAMIC_PARAMS,
                     "the launch runs long, and the device leaves long loops "
                     "before their end"};
  } else {
    launch.ending.detail += launch.ending.detail.empty() ? "" : "\n";
    launch.ending.detail +=
        "not timed: the device leaves long loops before their end, and nothing "
        "confirms that it did all the work";
  }
  return OkStatus();
}

bool LaunchRunner::WantsTimes(v1::Outcome outcome) const {
  // An application's launch is real work, in whatever order its atomics come.
  const bool is_real = outcome == v1::NONDETERMINISTIC &&
                       in_.settings.inputs() == v1::INPUTS_CAPTURED;
  return (in_.settings.runs() > 0 || in_.settings.has_auto_runs()) &&
         (outcome == v1::PASS || is_real || in_.settings.time_all());
}

Status LaunchRunner::AskSecondOpinion(PendingLaunch& launch,
                                      const Planning* planning) {
  if (!launch.expected || !launch.seen.has_differences() ||
      !launch.seen.repeatable())
    return OkStatus();
  v1::Result& result = launch.result;
  if (const auto match =
          PlainMatch(*launch.expected, launch.seen.differences())) {
    result.set_simulator_match(*match);
    return OkStatus();
  }
  if (planning != nullptr &&
      !launch.opinions.contains(result.output_digest())) {
    ASSIGN_OR_RETURN(const auto pass, in_.machine.Share(in_.stop));
    ASSIGN_OR_RETURN(
        launch.opinions[result.output_digest()],
        planning->checker.Judge(planning->request, planning->planned,
                                launch.seen.differences(), in_.stop));
  }
  const worker::SecondOpinion& opinion =
      launch.opinions[result.output_digest()];
  result.set_simulator_match(opinion.match());
  if (opinion.match() == v1::DIFFERENT)
    launch.ending = {v1::WRONG_OUTPUT,
                     DescribeWrongOutput(result.plan(), opinion)};
  return OkStatus();
}

Status LaunchRunner::Time(PendingLaunch& launch, const Machine::Pass& pass) {
  for (size_t timed = launch.times.size(); timed < launch.steps.size();
       ++timed) {
    RETURN_IF_ERROR(TimeNextStep(launch, pass));
    if (launch.times.size() == timed) break;
    launch.to_time = launch.times.size() < launch.steps.size();
  }
  return OkStatus();
}

Status LaunchRunner::TimeNextStep(PendingLaunch& launch,
                                  const Machine::Pass& pass) {
  ASSIGN_OR_RETURN(const LaunchAnswer answer, Ask(launch, v1::Result::TIMING));
  if (answer.failure) return OkStatus();
  const worker::Timings& timings = answer.reply.timings();
  launch.dropped += timings.dropped_samples();
  // Should this fail, the launch must not be salvaged without its times.
  launch.to_time = true;
  ASSIGN_OR_RETURN(launch.to_time,
                   MustRepeatTiming(answer, pass, launch.repeats));
  if (launch.to_time) {
    launch.dropped += timings.samples_size();
    launch.time_left += answer.clock.elapsed();
    return OkStatus();
  }
  Finding times{{}, {timings.samples().begin(), timings.samples().end()}};
  v1::Result& result = times.result;
  RecordTimes(timings,
              TransferredBytes(StepAlone(
                  launch.result.plan(), static_cast<int>(launch.times.size()))),
              result);
  result.set_dropped_samples(std::exchange(launch.dropped, 0));
  result.set_clock(builds_.worker().clock_kind());
  result.set_clock_tick_ns(builds_.worker().clock().tick_ns());
  result.set_launch_floor_ns(answer.launch_floor_ns);
  if (timings.met_deadline()) {
    result.set_limit_name(kTimeoutLimit);
    result.set_limit_value(in_.settings.timeout_seconds());
  }
  launch.times.push_back(std::move(times));
  launch.repeats = 0;
  return OkStatus();
}

// An earlier kernel can damage a worker without crashing it. So a failure is
// blamed on the kernel only if it shows in a fresh worker, with a build of its
// own.
Status LaunchRunner::Recover(PendingLaunch& launch, const Planning* planning) {
  while (launch.failed) {
    v1::Result& result = launch.result;
    ASSIGN_OR_RETURN(
        const Blame blame,
        launcher_.Apportion(
            launch.steps.front().program, launch.reach,
            result.merged_build() ? 0 : CountPrograms(launch.steps) + 1,
            launch.ending));
    if (blame == Blame::kBrokeDevice) result.set_broke_device(true);
    if (blame != Blame::kUnproven) {
      launch.failed = false;
      break;
    }
    builds_.KeepApart(launch.steps.front().program);
    RETURN_IF_ERROR(Check(launch, planning));
    if (!launch.to_time) continue;
    ASSIGN_OR_RETURN(const auto pass, in_.PassToTime());
    RETURN_IF_ERROR(Time(launch, pass));
  }
  return OkStatus();
}

// Waiting for the machine does not count against the time that is left.
StatusOr<LaunchAnswer> LaunchRunner::Ask(PendingLaunch& launch,
                                         v1::Result::Phase phase) {
  v1::Result& result = launch.result;
  const v1::DriveSettings& settings = in_.settings;
  const Build& build = *builds_.Held(launch.steps.front().program);
  result.set_merged_build(build.merged);
  launch.build_note = build.report.note();
  worker::DriverRequest request;
  worker::LaunchRequest& asked = phase == v1::Result::CHECK
                                     ? *request.mutable_check()
                                     : *request.mutable_time();
  asked = builds_.LaunchOf(launch.steps, result.plan());
  asked.set_step(static_cast<int>(launch.times.size()));
  // The steps that are yet to be timed share what is left.
  const double share =
      launch.time_left.count() /
      static_cast<double>(launch.steps.size() - launch.times.size());
  asked.set_inputs(settings.inputs());
  if (phase == v1::Result::CHECK && launch.expected)
    *asked.mutable_expected() = *launch.expected;
  asked.set_runs(settings.has_auto_runs() ? in_.limits.runs : settings.runs());
  asked.set_tolerance(settings.auto_runs().tolerance());
  asked.set_budget_seconds(
      std::min(settings.auto_runs().budget_seconds(), share / 2));
  // The timed runs stop themselves when the time is used up. Only a launch that
  // hangs is killed, so there is always room for a warm-up and one run.
  asked.set_deadline_seconds(std::max(share, kShortestDeadline));
  const Seconds allowed =
      phase == v1::Result::TIMING
          ? std::max(launch.time_left, Seconds(0)) + 2 * launch.check_time +
                (settings.timing() == v1::TIMING_COLD ? kColdGrace
                                                      : kTimingGrace)
          : launch.time_left;
  const bool should_fit =
      DeviceBytesOf(result, in_.device) <= LaunchBudget(in_.device);
  ASSIGN_OR_RETURN(LaunchAnswer answer,
                   launcher_.Launch(request, allowed, should_fit));
  if (phase == v1::Result::CHECK) launch.check_time = answer.clock.elapsed();
  launch.time_left -= answer.clock.elapsed();
  launch.to_time = false;
  launch.reach = answer.reach;
  // A launch that the runtime refused outright has harmed nothing.
  launch.failed = !builds_.worker().healthy();
  if (!answer.failure) return answer;
  launch.ending = *answer.failure;
  launch.times.clear();
  result.set_phase(phase);
  if (!answer.is_out_of_memory()) return answer;
  launch.is_starved = should_fit || answer.reach != Reach::kKernel;
  if (!launch.is_starved) {
    launch.ending = {
        v1::INVALID_DYNAMIC_PARAMS,
        fmt::format("the launch needs up to {} of the device's {}: {}",
                    ReadableBytes(DeviceBytesOf(result, in_.device)),
                    ReadableBytes(in_.device.global_memory_bytes()),
                    launch.ending.detail)};
  }
  return answer;
}

std::vector<Finding> LaunchRunner::Conclude(PendingLaunch launch) const {
  v1::Result& result = launch.result;
  const v1::DriveSettings& settings = in_.settings;
  std::vector<std::string> lines;
  if (launch.ending.outcome == v1::DRIVER_TIMEOUT) {
    const bool building = result.phase() == v1::Result::BUILD;
    result.set_limit_name(building ? kBuildTimeoutLimit : kTimeoutLimit);
    result.set_limit_value(building ? settings.build_timeout_seconds()
                                    : settings.timeout_seconds());
    lines.push_back(fmt::format("after {:g} s, {}", result.limit_value(),
                                launch.ending.detail));
  } else if (!launch.ending.detail.empty()) {
    lines.push_back(launch.ending.detail);
  }
  if (result.capture_match() == v1::DIFFERENT)
    lines.push_back("unlike the captured output, " +
                    launch.seen.capture_difference());
  if (result.memory_check() != v1::Result::MEMORY_CHECK_UNSPECIFIED) {
    for (std::string& remark : Remarks(result.plan().check())) {
      lines.push_back(std::move(remark));
    }
  }
  if (!launch.build_note.empty()) lines.push_back(launch.build_note);
  result.set_outcome(launch.ending.outcome);
  result.set_detail(Join(lines, "\n"));
  std::vector<Finding> rows(result.has_gsize() ? launch.steps.size() : 1,
                            {result});
  for (size_t i = 0; i < rows.size(); ++i) {
    const StepKernel& step = launch.steps[i];
    v1::Result& row = rows[i].result;
    row.set_static_features_id(step.id);
    row.set_kernel_name(step.name);
    if (step.built) {
      row.set_work_item_local_mem_size(step.built->local_memory_bytes());
      row.set_work_item_private_mem_size(step.built->private_memory_bytes());
    }
    if (row.has_gsize())
      RecordStep(settings.launch(), static_cast<int>(i), row);
    if (i > 0) rows[i].launches = 0;
    if (i >= launch.times.size()) continue;
    row.MergeFrom(launch.times[i].result);
    rows[i].samples = std::move(launch.times[i].samples);
  }
  return rows;
}

}  // namespace clharvest
