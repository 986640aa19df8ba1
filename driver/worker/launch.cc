#include "driver/worker/launch.h"

#include <fcntl.h>

#include <chrono>
#include <cstdio>
#include <stdexcept>

#include "driver/judging/outcome_rules.h"
#include "driver/worker/suspension.h"
#include "model/launch/launch_plan.h"

namespace clharvest {
namespace {

void PointStdoutAt(const UniqueFd& target) {
  std::fflush(stdout);
  dup2(target.get(), STDOUT_FILENO);
}

cl::NDRange Range(const google::protobuf::RepeatedField<int64_t>& shape) {
  const auto extent = [&](int i) { return static_cast<size_t>(shape[i]); };
  if (shape.size() == 1) return {extent(0)};
  if (shape.size() == 2) return {extent(0), extent(1)};
  return {extent(0), extent(1), extent(2)};
}

cl_addressing_mode AddressingOf(const v1::Sampler& sampler) {
  switch (sampler.addressing()) {
    case v1::Sampler::CLAMP:
      return CL_ADDRESS_CLAMP;
    case v1::Sampler::REPEAT:
      return CL_ADDRESS_REPEAT;
    case v1::Sampler::MIRRORED_REPEAT:
      return CL_ADDRESS_MIRRORED_REPEAT;
    case v1::Sampler::NONE:
      return CL_ADDRESS_NONE;
    default:
      return CL_ADDRESS_CLAMP_TO_EDGE;
  }
}

// A runtime's threads and the cores' clocks take longer to settle than all the
// runs of a small kernel.
void WarmUp(Launch& launch) {
  constexpr std::chrono::milliseconds kSettling(5);
  const auto end = std::chrono::steady_clock::now() + kSettling;
  do {
    launch.Run();
  } while (std::chrono::steady_clock::now() < end);
}

// Says when there are samples enough.
class Stopwatch {
 public:
  explicit Stopwatch(const worker::LaunchRequest& request)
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

}  // namespace

MutedStdout::MutedStdout() : saved_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)) {
  PointStdoutAt(UniqueFd(open("/dev/null", O_WRONLY | O_CLOEXEC)));
}

MutedStdout::~MutedStdout() { PointStdoutAt(saved_); }

Launch::Launch(const OpenDevice& device, const cl::Program& program,
               const worker::LaunchRequest& request, size_t guard_bytes)
    : device_(device),
      workload_(request.workload()),
      step_(workload_.steps(request.step())),
      kernel_(program, request.kernel_name().c_str()) {
  for (const worker::Workload::Buffer& buffer : workload_.buffers()) {
    transfers_.push_back({buffer.content(),
                          DeviceMemory(device, buffer.content(), guard_bytes)});
  }
  for (int i = 0; i < step_.arguments_size(); ++i) {
    const v1::ArgumentPlan& planned = step_.arguments(i).own();
    const auto index = static_cast<cl_uint>(i);
    if (step_.arguments(i).has_buffer()) {
      transfers_.at(static_cast<size_t>(step_.arguments(i).buffer()))
          .memory.SetAsArgument(kernel_, index);
    } else if (planned.argument().kind() == v1::Argument::LOCAL) {
      kernel_.setArg(index, static_cast<size_t>(BufferBytes(planned)), nullptr);
    } else if (planned.argument().kind() == v1::Argument::SAMPLER) {
      const v1::Sampler& sampler = planned.sampler();
      kernel_.setArg(
          index,
          samplers_.emplace_back(
              device.context, sampler.normalized(), AddressingOf(sampler),
              sampler.linear() ? CL_FILTER_LINEAR : CL_FILTER_NEAREST));
    }
  }
}

void Launch::Choose(InputSet inputs, std::vector<std::string> made) {
  for (int i = 0; i < step_.arguments_size(); ++i) {
    const v1::ArgumentPlan& own = step_.arguments(i).own();
    if (own.argument().kind() != v1::Argument::VALUE) continue;
    const std::string value = ArgumentBytes(own, workload_.seed(), inputs);
    kernel_.setArg(static_cast<cl_uint>(i), value.size(), value.data());
  }
  for (size_t i = 0; i < transfers_.size(); ++i) {
    transfers_[i].input = made.empty() ? ArgumentBytes(transfers_[i].content,
                                                       workload_.seed(), inputs)
                                       : std::move(made[i]);
  }
}

void Launch::ClearPadding() {
  for (Transfer& transfer : transfers_) {
    BufferContent(transfer.content, workload_.seed(), InputSet::kMain)
        .ClearPadding(transfer.output);
  }
}

std::vector<std::string> Launch::TakeInputs() {
  std::vector<std::string> inputs;
  inputs.reserve(transfers_.size());
  for (Transfer& transfer : transfers_)
    inputs.push_back(std::move(transfer.input));
  return inputs;
}

std::optional<v1::Sample> Launch::Run() {
  const cl::CommandQueue& queue = device_.queue;
  WasSuspended();  // Before the run, it does no harm.
  std::vector<cl::Event> moves;
  moves.reserve(2 * transfers_.size());
  for (const Transfer& transfer : transfers_) {
    moves.push_back(transfer.memory.Write(transfer.input));
  }
  cl::Event execution;
  queue.enqueueNDRangeKernel(kernel_, cl::NullRange,
                             Range(step_.global_shape()),
                             Range(step_.local_shape()), nullptr, &execution);
  execution.wait();
  for (Transfer& transfer : transfers_) {
    moves.push_back(transfer.memory.Read(transfer.output));
  }
  queue.finish();
  const cl_int status = execution.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
  if (status < 0) throw cl::Error(status, "clEnqueueNDRangeKernel");

  const std::optional<int64_t> kernel_time = TimeOf({execution});
  const std::optional<int64_t> transfer_time = TimeOf(moves);
  if (!kernel_time || !transfer_time || WasSuspended()) return std::nullopt;
  v1::Sample sample;
  sample.set_kernel_time_ns(*kernel_time);
  sample.set_transfer_time_ns(*transfer_time);
  return sample;
}

std::optional<int64_t> Launch::TimeOf(
    const std::vector<cl::Event>& events) const {
  std::vector<Timestamps> commands;
  commands.reserve(events.size());
  for (const cl::Event& event : events) {
    commands.push_back({event.getProfilingInfo<CL_PROFILING_COMMAND_START>(),
                        event.getProfilingInfo<CL_PROFILING_COMMAND_END>()});
  }
  return TotalTime(commands, device_.description.timer_resolution_ns());
}

void DropSample(worker::Timings& timings) {
  timings.set_dropped_samples(timings.dropped_samples() + 1);
  if (timings.dropped_samples() > 2 * timings.samples_size() + 20) {
    throw std::runtime_error(
        "the device's timestamps are missing or run backwards, or most runs "
        "span a suspension");
  }
}

worker::Timings Time(const OpenDevice& device, const cl::Program& program,
                     const worker::LaunchRequest& request, HostMemory& kept) {
  const MutedStdout muted;
  const auto start = std::chrono::steady_clock::now();
  HostMemory memory = std::exchange(kept, {});
  if (memory.workload != request.workload().SerializeAsString()) memory = {};
  Launch launch(device, program, request, 0);
  launch.Choose(InputSet::kMain, std::move(memory.inputs));
  for (size_t i = 0; i < memory.outputs.size(); ++i) {
    launch.transfers()[i].output = std::move(memory.outputs[i]);
  }
  WarmUp(launch);
  worker::Timings timings;
  Stopwatch stopwatch(request);
  auto last_begun = std::chrono::steady_clock::now();
  while (timings.stopped_by() == v1::Result::STOP_UNSPECIFIED) {
    const auto now = std::chrono::steady_clock::now();
    // The next run is likely to take as long as the last.
    const std::chrono::duration<double> end =
        now - start + (now - std::exchange(last_begun, now));
    if (request.deadline_seconds() > 0 &&
        end.count() > request.deadline_seconds() &&
        !timings.samples().empty()) {
      timings.set_stopped_by(v1::Result::BUDGET);
      timings.set_met_deadline(true);
      break;
    }
    if (const std::optional<v1::Sample> sample = launch.Run()) {
      *timings.add_samples() = *sample;
      timings.set_stopped_by(stopwatch.After(*sample));
      continue;
    }
    DropSample(timings);
  }
  return timings;
}

}  // namespace clharvest
