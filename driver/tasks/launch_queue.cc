#include "driver/tasks/launch_queue.h"

#include <algorithm>

#include "base/strings.h"
#include "driver/judging/buffer_growth.h"
#include "driver/judging/outcome_rules.h"
#include "driver/judging/simulator_comparison.h"

namespace clharvest {
namespace {

// Bounds the work that a kill can lose, and how long others wait for the
// machine.
constexpr std::chrono::seconds kLongestWait(2);
constexpr std::chrono::milliseconds kLongestTurn(500);
// A larger launch is timed while the worker still has its inputs.
constexpr int64_t kLargestWaitingBytes = 1 << 20;

// A deadline of 0 would mean none.
constexpr double kShortestDeadline = 1e-9;
// For the last timed run of a short launch, and its reply.
constexpr Seconds kTimingGrace = std::chrono::milliseconds(500);

// Every result of a launch starts from this.
void ClearObserved(v1::Result& result) {
  result.clear_phase();
  result.clear_output_digest();
  result.clear_printf_output();
  result.clear_simulator_match();
}

}  // namespace

Status LaunchQueue::AddSettled(size_t program, v1::Result result,
                               const Ending& ending) {
  return Add({program, {std::move(result)}, ending});
}

Status LaunchQueue::AddLaunch(size_t program, v1::Result result,
                              const Planning& planning) {
  // What could not be simulated may well hang.
  if (result.memory_check() == v1::Result::NONE) RETURN_IF_ERROR(Flush());
  Entry entry{program, {std::move(result)}};
  if (planning.planned.has_expected())
    entry.expected = planning.planned.expected();
  planning_ = &planning;
  Status status = Check(entry);
  if (status.ok()) status = Recover(entry);
  if (status.ok()) status = GrowWhileOverrun(entry, planning);
  planning_ = nullptr;
  RETURN_IF_ERROR(status);
  if (entry.ending.outcome == v1::WRONG_OUTPUT)
    entry.to_time = WantsTimes(v1::WRONG_OUTPUT);
  return Add(std::move(entry));
}

Status LaunchQueue::GrowWhileOverrun(Entry& entry, const Planning& planning) {
  // A far overrun misses the guard regions, and may crash a CPU's worker.
  const auto is_overrun = [](const Entry& tried) {
    const v1::Result& result = tried.finding.result;
    return tried.ending.outcome == v1::OUT_OF_BOUNDS ||
           (tried.ending.outcome == v1::DRIVER_CRASH &&
            result.phase() == v1::Result::CHECK &&
            result.memory_check() == v1::Result::NONE);
  };
  if (!is_overrun(entry)) return OkStatus();
  BufferGrowth growth(planning.request, entry.finding.result.plan());
  Entry grown = entry;
  v1::LaunchPlan& plan = *grown.finding.result.mutable_plan();
  while (is_overrun(grown) && growth.Grow(grown.seen, plan) &&
         !RefusePlan(plan, planning.built, in_.device, in_.limits)) {
    RETURN_IF_ERROR(Check(grown));
    RETURN_IF_ERROR(Recover(grown));
  }
  if (!is_overrun(grown)) {
    plan.mutable_check()->add_notes(
        "the buffers that were first planned proved too short on the device, "
        "and were lengthened");
    entry = std::move(grown);
  } else if (entry.ending.outcome == v1::OUT_OF_BOUNDS &&
             growth.IsToBlame(grown.seen)) {
    entry.ending = {v1::UNSUPPORTED_ARGUMENTS,
                    "clharvest could not plan a valid launch, which may be no "
                    "fault of the kernel: " +
                        entry.ending.detail};
  }
  return OkStatus();
}

Status LaunchQueue::Add(Entry entry) {
  if (entries_.empty()) waiting_since_ = Clock::now();
  const bool large =
      entry.to_time &&
      TransferredBytes(entry.finding.result.plan()) > kLargestWaitingBytes;
  // A slow launch's timed runs may be the first to time out.
  const bool slow = entry.to_time && entry.time_left.count() <
                                         0.98 * in_.settings.timeout_seconds();
  NoteTimeout(entry);
  entries_.push_back(std::move(entry));
  const bool due = large || slow || in_.machine.IsIdle() ||
                   Clock::now() - waiting_since_ > kLongestWait;
  return due ? Flush() : OkStatus();
}

Status LaunchQueue::Flush() {
  while (!entries_.empty()) {
    while (entries_.front().to_time) RETURN_IF_ERROR(TimeInTurn());
    Findings findings;
    while (!entries_.empty() && !entries_.front().to_time) {
      findings.results.push_back(Conclude(std::move(entries_.front())));
      entries_.pop_front();
    }
    RETURN_IF_ERROR(sink_(std::move(findings)));
  }
  return OkStatus();
}

Status LaunchQueue::Salvage() {
  std::erase_if(entries_, [](const Entry& entry) {
    return entry.to_time || entry.failed;
  });
  return Flush();
}

std::optional<int64_t> LaunchQueue::TimedOutAt(int64_t kernel_id) const {
  const auto found = timed_out_at_.find(kernel_id);
  return found == timed_out_at_.end() ? std::nullopt
                                      : std::optional(found->second);
}

size_t LaunchQueue::FirstWaiting(size_t otherwise) const {
  const auto waiting = std::ranges::find_if(entries_, &Entry::to_time);
  return waiting == entries_.end() ? otherwise : waiting->program;
}

// Settles the entry if its program can no longer be built.
StatusOr<bool> LaunchQueue::EnsureBuilt(Entry& entry) {
  ASSIGN_OR_RETURN(const Build build, builds_.Ensure(entry.program));
  if (!build.failure) return true;
  if (build.failure->outcome == v1::PROGRAM_COMPILATION_FAILURE) {
    return Unavailable("{} built a program once but not again: {}",
                       in_.device.name(), build.failure->detail);
  }
  entry.finding.result.set_phase(v1::Result::BUILD);
  entry.ending = *build.failure;
  entry.to_time = entry.failed = false;
  return false;
}

Status LaunchQueue::Check(Entry& entry) {
  v1::Result& result = entry.finding.result;
  ClearObserved(result);
  entry.seen.Clear();
  entry.time_left = Seconds(in_.settings.timeout_seconds());
  ASSIGN_OR_RETURN(const bool built, EnsureBuilt(entry));
  if (!built) return OkStatus();
  ASSIGN_OR_RETURN(auto pass, in_.machine.Share(in_.stop, in_.LockName()));
  ASSIGN_OR_RETURN(const Answer answer, Ask(entry, v1::Result::CHECK));
  pass = {};
  result.set_printf_output(answer.printed);
  if (entry.failed) return OkStatus();
  const worker::Observations& seen = entry.seen = answer.reply.observations();
  entry.ending = JudgeOutput(seen, in_.settings.inputs());
  if (entry.ending.outcome == v1::OUT_OF_BOUNDS) {
    // What was written beyond the guard regions may have damaged the worker.
    builds_.worker().Retire();
    entry.failed = true;
    return OkStatus();
  }
  result.set_output_digest(seen.output_digest());
  RETURN_IF_ERROR(AskSecondOpinion(entry));
  if (entry.ending.outcome == v1::WRONG_OUTPUT) {
    // Like a crash, it counts only if it shows in a fresh worker too.
    builds_.worker().Retire();
    entry.failed = true;
    return OkStatus();
  }
  entry.to_time = WantsTimes(entry.ending.outcome);
  return OkStatus();
}

bool LaunchQueue::WantsTimes(v1::Outcome outcome) const {
  return (in_.settings.runs() > 0 || in_.settings.has_auto_runs()) &&
         (outcome == v1::PASS || in_.settings.time_all());
}

Status LaunchQueue::AskSecondOpinion(Entry& entry) {
  if (!entry.expected || !entry.seen.has_differences() ||
      !entry.seen.repeatable())
    return OkStatus();
  v1::Result& result = entry.finding.result;
  if (const auto match =
          PlainMatch(*entry.expected, entry.seen.differences())) {
    result.set_simulator_match(*match);
    return OkStatus();
  }
  if (planning_ != nullptr &&
      !entry.opinions.contains(result.output_digest())) {
    ASSIGN_OR_RETURN(const auto pass, in_.machine.Share(in_.stop));
    ASSIGN_OR_RETURN(
        entry.opinions[result.output_digest()],
        planning_->checker.Judge(planning_->request, planning_->planned,
                                 entry.seen.differences(), in_.stop));
  }
  const worker::SecondOpinion& opinion = entry.opinions[result.output_digest()];
  result.set_simulator_match(opinion.match());
  if (opinion.match() == v1::DIFFERENT)
    entry.ending = {v1::WRONG_OUTPUT,
                    DescribeWrongOutput(result.plan(), opinion)};
  return OkStatus();
}

// The worker holds the program. The entry is left to be timed under another
// pass if these runs are spoiled.
Status LaunchQueue::Time(Entry& entry, const Machine::Pass& pass) {
  ASSIGN_OR_RETURN(const Answer answer, Ask(entry, v1::Result::TIMING));
  if (entry.failed) return OkStatus();
  const worker::Timings& timings = answer.reply.timings();
  entry.dropped += timings.dropped_samples();
  // Should this fail, the entry must not be salvaged without its times.
  entry.to_time = true;
  ASSIGN_OR_RETURN(entry.to_time,
                   MustRepeatTiming(answer, pass, entry.repeats));
  if (entry.to_time) {
    entry.dropped += timings.samples_size();
    entry.time_left += answer.clock.elapsed();
    return OkStatus();
  }
  RecordTimes(timings, entry.finding.result);
  entry.finding.result.set_dropped_samples(entry.dropped);
  if (timings.met_deadline()) {
    entry.finding.result.set_limit_name(kTimeoutLimit);
    entry.finding.result.set_limit_value(in_.settings.timeout_seconds());
  }
  entry.finding.samples.assign(timings.samples().begin(),
                               timings.samples().end());
  return OkStatus();
}

Status LaunchQueue::TimeInTurn() {
  ASSIGN_OR_RETURN(const bool built, EnsureBuilt(entries_.front()));
  if (!built) return OkStatus();
  Entry* last = nullptr;
  {
    ASSIGN_OR_RETURN(const auto pass,
                     in_.machine.Own(in_.stop, in_.LockName()));
    const Clock::time_point end = Clock::now() + kLongestTurn;
    for (Entry& entry : entries_) {
      if (!entry.to_time) continue;
      if (builds_.Held(entry.program) == nullptr) break;
      last = &entry;
      RETURN_IF_ERROR(Time(entry, pass));
      if (entry.to_time || Clock::now() > end) break;
    }
  }
  if (last == nullptr)
    return Internal("a worker lost a program that it had built");
  RETURN_IF_ERROR(Recover(*last));
  NoteTimeout(*last);
  return OkStatus();
}

// An earlier kernel can damage a worker without crashing it. A failure is
// blamed on the kernel only if it shows in a fresh worker, with a build of its
// own, and the device then still works.
Status LaunchQueue::Recover(Entry& entry) {
  while (entry.failed) {
    const bool merged = entry.finding.result.merged_build();
    if (!builds_.worker().MayHaveInherited(entry.ending, merged ? 0 : 2)) {
      RETURN_IF_ERROR(builds_.ConfirmBlame(entry.program, entry.ending));
      entry.failed = false;
      break;
    }
    builds_.KeepApart(entry.program);
    RETURN_IF_ERROR(Check(entry));
    if (!entry.to_time) continue;
    ASSIGN_OR_RETURN(const auto pass,
                     in_.machine.Own(in_.stop, in_.LockName()));
    RETURN_IF_ERROR(Time(entry, pass));
  }
  return OkStatus();
}

// Waiting for the machine does not count against the time that is left.
StatusOr<Answer> LaunchQueue::Ask(Entry& entry, v1::Result::Phase phase) {
  v1::Result& result = entry.finding.result;
  const v1::DriveSettings& settings = in_.settings;
  const Build& build = *builds_.Held(entry.program);
  result.set_merged_build(build.merged);
  entry.build_note = build.report.note();
  worker::DriverRequest request;
  worker::LaunchRequest& launch = phase == v1::Result::CHECK
                                      ? *request.mutable_check()
                                      : *request.mutable_time();
  launch = build.LaunchOf(result.kernel_name(), result.plan());
  launch.set_step(result.step());
  launch.set_inputs(settings.inputs());
  if (phase == v1::Result::CHECK && entry.expected)
    *launch.mutable_expected() = *entry.expected;
  launch.set_runs(settings.has_auto_runs() ? in_.limits.runs : settings.runs());
  launch.set_tolerance(settings.auto_runs().tolerance());
  launch.set_budget_seconds(std::min(settings.auto_runs().budget_seconds(),
                                     entry.time_left.count() / 2));
  // The timed runs stop themselves when the time is used up. Only a launch that
  // hangs is killed, so there is always room for a warm-up and one run.
  launch.set_deadline_seconds(
      std::max(entry.time_left.count(), kShortestDeadline));
  const Seconds allowed = phase == v1::Result::TIMING
                              ? std::max(entry.time_left, Seconds(0)) +
                                    2 * entry.check_time + kTimingGrace
                              : entry.time_left;
  ASSIGN_OR_RETURN(Answer answer,
                   builds_.worker().Ask(request, allowed, in_.stop));
  if (phase == v1::Result::CHECK) entry.check_time = answer.clock.elapsed();
  entry.time_left -= answer.clock.elapsed();
  entry.to_time = false;
  entry.failed = answer.failure.has_value();
  if (answer.failure) {
    entry.ending = *answer.failure;
    result.set_phase(phase);
  }
  return answer;
}

void LaunchQueue::NoteTimeout(const Entry& entry) {
  if (entry.ending.outcome != v1::DRIVER_TIMEOUT) return;
  const v1::Result& result = entry.finding.result;
  int64_t& least =
      timed_out_at_.try_emplace(result.static_features_id(), result.gsize())
          .first->second;
  least = std::min(least, result.gsize());
}

Finding LaunchQueue::Conclude(Entry entry) const {
  v1::Result& result = entry.finding.result;
  const v1::DriveSettings& settings = in_.settings;
  std::vector<std::string> lines;
  if (entry.ending.outcome == v1::DRIVER_TIMEOUT) {
    const bool building = result.phase() == v1::Result::BUILD;
    result.set_limit_name(building ? kBuildTimeoutLimit : kTimeoutLimit);
    result.set_limit_value(building ? settings.build_timeout_seconds()
                                    : settings.timeout_seconds());
    lines.push_back(fmt::format("after {:g} s, {}", result.limit_value(),
                                entry.ending.detail));
  } else if (!entry.ending.detail.empty()) {
    lines.push_back(entry.ending.detail);
  }
  if (result.memory_check() != v1::Result::MEMORY_CHECK_UNSPECIFIED) {
    for (std::string& remark : Remarks(result.plan().check())) {
      lines.push_back(std::move(remark));
    }
  }
  if (!entry.build_note.empty()) lines.push_back(entry.build_note);
  result.set_outcome(entry.ending.outcome);
  result.set_detail(Join(lines, "\n"));
  return std::move(entry.finding);
}

}  // namespace clharvest
