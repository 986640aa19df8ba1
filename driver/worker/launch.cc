#include "driver/worker/launch.h"

#include <fcntl.h>

#include <cstdio>

#include "driver/judging/trials/fresh_inputs.h"
#include "driver/worker/opencl_error.h"
#include "model/launch/launch_plan.h"
#include "model/launch/launch_size.h"

namespace clharvest {
namespace {

void PointStdoutAt(const UniqueFd& target) {
  std::fflush(stdout);
  dup2(target.get(), STDOUT_FILENO);
}

cl::NDRange Range(const google::protobuf::RepeatedField<int64_t>& shape) {
  const auto extent = [&](int i) { return static_cast<size_t>(shape[i]); };
  if (shape.empty()) return cl::NullRange;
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

Launch::Launch(const OpenDevice& device, const Holdings& held,
               const worker::Workload& workload, size_t guard_bytes)
    : device_(device), data_(held.data), workload_(workload) {
  for (const worker::Workload::Buffer& buffer : workload_.buffers()) {
    transfers_.push_back({buffer.content(),
                          DeviceMemory(device, buffer.content(), guard_bytes)});
  }
  for (const worker::Workload::Step& step : workload_.steps()) {
    cl::Kernel& kernel = kernels_.emplace_back(held.programs.at(step.handle()),
                                               step.kernel_name().c_str());
    cl_uint index = 0;
    for (const worker::Workload::Argument& given : step.arguments())
      SetArgument(given, index++, kernel);
  }
}

// Values are left to Choose().
void Launch::SetArgument(const worker::Workload::Argument& given, cl_uint index,
                         cl::Kernel& kernel) {
  const v1::ArgumentPlan& own = given.own();
  if (given.has_buffer() || own.is_null()) {
    cl_mem memory = nullptr;
    if (given.has_buffer())
      memory = views_.emplace_back(
          transfers_.at(static_cast<size_t>(given.buffer()))
              .memory.View(static_cast<size_t>(given.offset()),
                           static_cast<size_t>(given.bytes())))();
    kernel.setArg(index, sizeof(cl_mem), &memory);
  } else if (own.argument().kind() == v1::Argument::LOCAL) {
    kernel.setArg(index, static_cast<size_t>(BufferBytes(own)), nullptr);
  } else if (own.argument().kind() == v1::Argument::SAMPLER) {
    const v1::Sampler& sampler = own.sampler();
    kernel.setArg(
        index, samplers_.emplace_back(
                   device_.context, sampler.normalized(), AddressingOf(sampler),
                   sampler.linear() ? CL_FILTER_LINEAR : CL_FILTER_NEAREST));
  }
}

void Launch::Choose(InputSet inputs, std::vector<std::string> made) {
  auto kernel = kernels_.begin();
  for (const worker::Workload::Step& step : workload_.steps()) {
    for (int i = 0; i < step.arguments_size(); ++i) {
      const v1::ArgumentPlan& own = step.arguments(i).own();
      if (own.argument().kind() != v1::Argument::VALUE) continue;
      const std::string value = Content(own, inputs);
      kernel->setArg(static_cast<cl_uint>(i), value.size(), value.data());
    }
    ++kernel;
  }
  for (size_t i = 0; i < transfers_.size(); ++i) {
    transfers_[i].input = made.empty() ? Content(transfers_[i].content, inputs)
                                       : std::move(made[i]);
  }
}

std::string Launch::Content(const v1::ArgumentPlan& argument,
                            InputSet inputs) const {
  std::string content =
      ArgumentBytes(argument, workload_.seed(), inputs, &data_);
  if (workload_.jitter() != 0) Jitter(argument, workload_.jitter(), content);
  return content;
}

void Launch::ClearPadding() {
  for (Transfer& transfer : transfers_) {
    BufferContent(transfer.content, workload_.seed(), InputSet::kMain)
        .ResetPadding(transfer.input, transfer.output);
  }
}

std::vector<std::string> Launch::TakeInputs() {
  std::vector<std::string> inputs;
  inputs.reserve(transfers_.size());
  for (Transfer& transfer : transfers_)
    inputs.push_back(std::move(transfer.input));
  return inputs;
}

cl::Event Launch::Enqueue(int step) const {
  const worker::Workload::Step& shapes = workload_.steps(step);
  const cl::Kernel& kernel = kernels_.at(static_cast<size_t>(step));
  cl::Event execution;
  try {
    device_.queue.enqueueNDRangeKernel(
        kernel, Range(shapes.global_offset()), Range(shapes.global_shape()),
        shapes.runtime_picks_group() ? cl::NullRange
                                     : Range(shapes.local_shape()),
        nullptr, &execution);
  } catch (const cl::Error& error) {
    // NVIDIA's runtime gives the last for a group that needs too many
    // registers.
    if (error.err() != CL_INVALID_WORK_GROUP_SIZE &&
        error.err() != CL_INVALID_WORK_ITEM_SIZE &&
        error.err() != CL_OUT_OF_RESOURCES)
      throw;
    const size_t most =
        kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device_.device);
    if (shapes.runtime_picks_group() ||
        std::cmp_less_equal(ShapeVolume(shapes.local_shape()), most))
      throw;
    throw LaunchRefused(fmt::format(
        "{} takes groups of at most {} here, not {}{}: {}",
        kernels_.size() == 1 ? "the kernel" : fmt::format("step {}", step),
        most, ShapeName(shapes.local_shape()),
        error.err() == CL_OUT_OF_RESOURCES ? ", or needs too much local memory"
                                           : "",
        DescribeError(error.what(), error.err())));
  }
  return execution;
}

void Launch::WriteInputs() const {
  QueuedCommands queued(device_.queue);
  for (const Transfer& transfer : transfers_)
    transfer.memory.Write(transfer.input.data(), &queued);
  queued.Await();
}

void Launch::Run(const std::function<bool(int step)>& go_on) {
  WriteInputs();
  for (int step = 0; step < workload_.steps_size(); ++step) {
    Await(Enqueue(step));
    if (go_on && !go_on(step)) break;
  }
  ReadOutputs();
}

void Launch::ReadOutputs() {
  QueuedCommands queued(device_.queue);
  for (Transfer& transfer : transfers_) {
    transfer.output.resize(transfer.memory.bytes());
    transfer.memory.Read(transfer.output.data(), &queued);
  }
  queued.Await();
}

void Await(const cl::Event& execution) {
  execution.wait();
  const cl_int status = execution.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
  if (status < 0) throw cl::Error(status, "the kernel's event");
}

}  // namespace clharvest
