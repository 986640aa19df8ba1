#include "driver/worker/launch.h"

#include <fcntl.h>

#include <cstdio>
#include <stdexcept>

#include "driver/launch_plan.h"
#include "driver/verdict.h"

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

}  // namespace

MutedStdout::MutedStdout() : saved_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)) {
  PointStdoutAt(UniqueFd(open("/dev/null", O_WRONLY | O_CLOEXEC)));
}

MutedStdout::~MutedStdout() { PointStdoutAt(saved_); }

Launch::Launch(const OpenDevice& device, const cl::Program& program,
               const worker::LaunchRequest& request, size_t guard_bytes)
    : device_(device),
      plan_(request.plan()),
      kernel_(program, request.kernel_name().c_str()) {
  for (int i = 0; i < plan_.arguments_size(); ++i) {
    const v1::ArgumentPlan& planned = plan_.arguments(i);
    const auto index = static_cast<cl_uint>(i);
    if (IsTransferred(planned.argument())) {
      transfers_.push_back({i, DeviceMemory(device, planned, guard_bytes)});
      transfers_.back().memory.SetAsArgument(kernel_, index);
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

void Launch::Choose(InputSet inputs) {
  for (int i = 0; i < plan_.arguments_size(); ++i) {
    if (plan_.arguments(i).argument().kind() != v1::Argument::VALUE) continue;
    const std::string value = ArgumentBytes(plan_, i, inputs);
    kernel_.setArg(static_cast<cl_uint>(i), value.size(), value.data());
  }
  for (Transfer& transfer : transfers_) {
    transfer.input = ArgumentBytes(plan_, transfer.argument, inputs);
  }
}

std::optional<v1::Sample> Launch::Run() {
  const cl::CommandQueue& queue = device_.queue;
  std::vector<cl::Event> moves;
  moves.reserve(2 * transfers_.size());
  for (const Transfer& transfer : transfers_) {
    moves.push_back(transfer.memory.Write(transfer.input));
  }
  cl::Event execution;
  queue.enqueueNDRangeKernel(kernel_, cl::NullRange,
                             Range(plan_.global_shape()),
                             Range(plan_.local_shape()), nullptr, &execution);
  execution.wait();
  for (Transfer& transfer : transfers_) {
    moves.push_back(transfer.memory.Read(transfer.output));
  }
  queue.finish();
  const cl_int status = execution.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
  if (status < 0) throw cl::Error(status, "clEnqueueNDRangeKernel");

  const std::optional<int64_t> kernel_time = TimeOf({execution});
  const std::optional<int64_t> transfer_time = TimeOf(moves);
  if (!kernel_time || !transfer_time) return std::nullopt;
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

worker::Timings Time(const OpenDevice& device, const cl::Program& program,
                     const worker::LaunchRequest& request) {
  const MutedStdout muted;
  Launch launch(device, program, request, 0);
  launch.Choose(InputSet::kMain);
  launch.Run();
  worker::Timings timings;
  while (timings.samples_size() < request.runs()) {
    if (const std::optional<v1::Sample> sample = launch.Run()) {
      *timings.add_samples() = *sample;
      continue;
    }
    timings.set_dropped_samples(timings.dropped_samples() + 1);
    if (timings.dropped_samples() > request.runs() + 10) {
      throw std::runtime_error(
          "the device's timestamps are missing or run backwards");
    }
  }
  return timings;
}

}  // namespace clharvest
