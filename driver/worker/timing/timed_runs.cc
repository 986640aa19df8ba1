#include "driver/worker/timing/timed_runs.h"

#include <chrono>

#include "driver/judging/outcome_rules.h"
#include "driver/worker/timing/timer.h"

namespace clharvest {
namespace {

// A runtime's threads and the cores' clocks take longer to settle than all the
// runs of a small kernel.
void WarmUp(Timer& timer) {
  constexpr std::chrono::milliseconds kSettling(5);
  const auto end = std::chrono::steady_clock::now() + kSettling;
  do {
    timer.Take(INT64_MAX);
  } while (std::chrono::steady_clock::now() < end);
}

// Says when there are samples enough.
class StoppingRule {
 public:
  explicit StoppingRule(const worker::LaunchRequest& request)
      : request_(request) {}

  // STOP_UNSPECIFIED while there are not.
  v1::Result::Stop After(const v1::Sample& sample) {
    times_.push_back(sample.kernel_time_ns());
    const std::chrono::duration<double> spent =
        std::chrono::steady_clock::now() - start_;
    const bool late =
        request_.tolerance() > 0 && spent.count() >= request_.budget_seconds();
    // Looking after every run would be slow, and would favour a lucky streak.
    if (request_.tolerance() > 0 && times_.size() == next_look_) {
      next_look_ += next_look_ / 2;
      if (MedianIsSettled(times_, request_.tolerance()))
        return v1::Result::TOLERANCE;
    }
    if (late) return v1::Result::BUDGET;
    return std::ssize(times_) >= request_.runs() ? v1::Result::COUNT
                                                 : v1::Result::STOP_UNSPECIFIED;
  }

 private:
  const worker::LaunchRequest& request_;
  std::chrono::steady_clock::time_point start_ =
      std::chrono::steady_clock::now();
  std::vector<int64_t> times_;
  size_t next_look_ = 10;
};

// Returns one step of a sequence as a workload of its own. `memory` has the
// sequence's inputs, if any, and gets what the earlier steps leave in that
// step's buffers.
worker::Workload Isolate(const OpenDevice& device, const Holdings& held,
                         worker::Workload sequence, int step,
                         HostMemory& memory) {
  worker::Workload alone;
  alone.set_seed(sequence.seed());
  worker::Workload::Step& only = *alone.add_steps() = sequence.steps(step);
  sequence.mutable_steps()->DeleteSubrange(step, sequence.steps_size() - step);
  Launch earlier(device, held, sequence, 0);
  earlier.Choose(InputSet::kMain, std::exchange(memory, {}).inputs);
  earlier.Run();
  std::map<int, int> places;
  for (worker::Workload::Argument& argument : *only.mutable_arguments()) {
    if (!argument.has_buffer()) continue;
    const auto [place, is_new] =
        places.try_emplace(argument.buffer(), alone.buffers_size());
    if (is_new) {
      *alone.add_buffers() = sequence.buffers(argument.buffer());
      memory.inputs.push_back(
          std::move(earlier.transfers()
                        .at(static_cast<size_t>(argument.buffer()))
                        .output));
    }
    argument.set_buffer(place->second);
  }
  return alone;
}

}  // namespace

worker::Timings Time(Instruments& instruments, const Holdings& held,
                     const worker::LaunchRequest& request, HostMemory& kept) {
  const MutedStdout muted;
  const auto start = std::chrono::steady_clock::now();
  HostMemory memory = std::exchange(kept, {});
  if (memory.workload != request.workload().SerializeAsString()) memory = {};
  const worker::Workload workload =
      request.workload().steps_size() == 1
          ? request.workload()
          : Isolate(instruments.device(), held, request.workload(),
                    request.step(), memory);
  Launch launch(instruments.device(), held, workload, 0);
  launch.Choose(InputSet::kMain, std::move(memory.inputs));
  for (size_t i = 0; i < memory.outputs.size(); ++i) {
    launch.transfers()[i].output = std::move(memory.outputs[i]);
  }
  Timers timers(instruments, request.method());
  const std::unique_ptr<Timer> timer = timers.For(
      launch,
      {request.unread_buffers().begin(), request.unread_buffers().end()});
  WarmUp(*timer);
  worker::Timings timings;
  StoppingRule rule(request);
  auto last_begun = std::chrono::steady_clock::now();
  while (timings.stopped_by() == v1::Result::STOP_UNSPECIFIED) {
    const auto now = std::chrono::steady_clock::now();
    // The next runs are likely to take as long as the last.
    const std::chrono::duration<double> end =
        now - start + (now - std::exchange(last_begun, now));
    if (request.deadline_seconds() > 0 &&
        end.count() > request.deadline_seconds() &&
        !timings.samples().empty()) {
      timings.set_stopped_by(v1::Result::BUDGET);
      timings.set_met_deadline(true);
      break;
    }
    for (const std::optional<v1::Sample>& sample :
         timer->Take(request.runs() - timings.samples_size())) {
      if (!sample) {
        DropSample(timings);
      } else if (timings.stopped_by() == v1::Result::STOP_UNSPECIFIED) {
        *timings.add_samples() = *sample;
        timings.set_stopped_by(rule.After(*sample));
      }
    }
  }
  return timings;
}

worker::Timings TimeFloor(Instruments& instruments,
                          const worker::TimingMethod& method) {
  worker::LaunchRequest request = Instruments::EmptyLaunch();
  *request.mutable_method() = method;
  request.set_runs(kFloorRuns);
  HostMemory none;
  return Time(instruments, instruments.holdings(), request, none);
}

}  // namespace clharvest
