#include "driver/worker/launch.h"

#include <fcntl.h>

#include <cstdio>
#include <stdexcept>

#include "base/digest.h"
#include "base/unique_fd.h"
#include "driver/buffer_content.h"
#include "driver/launch_plan.h"
#include "driver/verdict.h"

namespace clharvest {
namespace {

// The content of each transferred buffer, in argument order.
using Buffers = std::vector<std::string>;

// Sends stdout to /dev/null for as long as it lives.
class MutedStdout {
 public:
  MutedStdout() : saved_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)) {
    PointStdoutAt(UniqueFd(open("/dev/null", O_WRONLY | O_CLOEXEC)));
  }
  MutedStdout(const MutedStdout&) = delete;
  MutedStdout& operator=(const MutedStdout&) = delete;
  ~MutedStdout() { PointStdoutAt(saved_); }

 private:
  static void PointStdoutAt(const UniqueFd& target) {
    std::fflush(stdout);
    dup2(target.get(), STDOUT_FILENO);
  }

  UniqueFd saved_;
};

cl::NDRange Range(const google::protobuf::RepeatedField<int64_t>& shape) {
  const auto extent = [&](int i) { return static_cast<size_t>(shape[i]); };
  if (shape.size() == 1) return {extent(0)};
  if (shape.size() == 2) return {extent(0), extent(1)};
  return {extent(0), extent(1), extent(2)};
}

Buffers Inputs(const v1::LaunchPlan& plan) {
  Buffers inputs;
  for (int i = 0; i < plan.arguments_size(); ++i) {
    if (IsTransferred(plan.arguments(i).argument())) {
      inputs.push_back(ArgumentBytes(plan, i));
    }
  }
  return inputs;
}

// A kernel with its arguments set and its buffers allocated.
class Launch {
 public:
  Launch(const OpenDevice& device, const cl::Program& program,
         const worker::LaunchRequest& request)
      : device_(device),
        plan_(request.plan()),
        kernel_(program, request.kernel_name().c_str()) {
    for (int i = 0; i < plan_.arguments_size(); ++i) {
      const v1::Argument& argument = plan_.arguments(i).argument();
      const auto index = static_cast<cl_uint>(i);
      const auto bytes = static_cast<size_t>(BufferBytes(plan_.arguments(i)));
      if (IsTransferred(argument)) {
        buffers_.emplace_back(device.context, CL_MEM_READ_WRITE, bytes);
        types_.push_back(TypeOf(argument));
        outputs_.emplace_back(bytes, '\0');
        kernel_.setArg(index, buffers_.back());
      } else if (argument.kind() == v1::Argument::LOCAL) {
        kernel_.setArg(index, bytes, nullptr);
      } else {
        const std::string value = ArgumentBytes(plan_, i);
        kernel_.setArg(index, value.size(), value.data());
      }
    }
  }

  // Returns no sample if a timestamp is impossible. Each command is waited for,
  // so none still uses our memory when a later one throws.
  std::optional<v1::Sample> Run(const Buffers& inputs) {
    const cl::CommandQueue& queue = device_.queue;
    std::vector<cl::Event> transfers;
    for (size_t i = 0; i < buffers_.size(); ++i) {
      queue.enqueueWriteBuffer(buffers_[i], CL_TRUE, 0, inputs[i].size(),
                               inputs[i].data(), nullptr,
                               &transfers.emplace_back());
    }
    cl::Event execution;
    queue.enqueueNDRangeKernel(kernel_, cl::NullRange,
                               Range(plan_.global_shape()),
                               Range(plan_.local_shape()), nullptr, &execution);
    execution.wait();
    for (size_t i = 0; i < buffers_.size(); ++i) {
      queue.enqueueReadBuffer(buffers_[i], CL_TRUE, 0, outputs_[i].size(),
                              outputs_[i].data(), nullptr,
                              &transfers.emplace_back());
    }
    queue.finish();
    const cl_int status =
        execution.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
    if (status < 0) throw cl::Error(status, "clEnqueueNDRangeKernel");

    const std::optional<int64_t> kernel_time = TimeOf({execution});
    const std::optional<int64_t> transfer_time = TimeOf(transfers);
    if (!kernel_time || !transfer_time) return std::nullopt;
    v1::Sample sample;
    sample.set_kernel_time_ns(*kernel_time);
    sample.set_transfer_time_ns(*transfer_time);
    return sample;
  }

  // The buffers after a run on `inputs`, until the next run.
  const Buffers& OutputsFor(const Buffers& inputs) {
    Run(inputs);
    for (size_t i = 0; i < outputs_.size(); ++i) {
      ClearPadding(types_[i], outputs_[i]);
    }
    return outputs_;
  }

 private:
  std::optional<int64_t> TimeOf(const std::vector<cl::Event>& events) const {
    std::vector<Timestamps> commands;
    commands.reserve(events.size());
    for (const cl::Event& event : events) {
      commands.push_back({event.getProfilingInfo<CL_PROFILING_COMMAND_START>(),
                          event.getProfilingInfo<CL_PROFILING_COMMAND_END>()});
    }
    return TotalTime(commands, device_.description.timer_resolution_ns());
  }

  const OpenDevice& device_;
  const v1::LaunchPlan& plan_;
  std::vector<cl::Buffer> buffers_;
  cl::Kernel kernel_;
  std::vector<VectorType> types_;
  Buffers outputs_;
};

}  // namespace

worker::Observations Check(const OpenDevice& device, const cl::Program& program,
                           const worker::LaunchRequest& request) {
  Launch launch(device, program, request);
  v1::LaunchPlan ones = request.plan();
  for (v1::ArgumentPlan& argument : *ones.mutable_arguments()) {
    argument.set_fill(v1::ArgumentPlan::ONES);
  }
  Buffers inputs = Inputs(ones);
  const Buffers first = launch.OutputsFor(inputs);
  const bool wrote_on_ones = first != inputs;

  const MutedStdout muted;
  worker::Observations observations;
  observations.set_repeatable(launch.OutputsFor(inputs) == first);
  inputs.clear();
  inputs = Inputs(request.plan());
  const Buffers& last = launch.OutputsFor(inputs);
  observations.set_input_sensitive(last != first);
  observations.set_wrote_output(wrote_on_ones || last != inputs);
  Digest digest;
  for (const std::string& buffer : last) digest.Add(buffer);
  observations.set_output_digest(digest.Finish());
  return observations;
}

worker::Timings Time(const OpenDevice& device, const cl::Program& program,
                     const worker::LaunchRequest& request) {
  const MutedStdout muted;
  Launch launch(device, program, request);
  const Buffers inputs = Inputs(request.plan());
  launch.Run(inputs);
  worker::Timings timings;
  while (timings.samples_size() < request.runs()) {
    if (const std::optional<v1::Sample> sample = launch.Run(inputs)) {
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
