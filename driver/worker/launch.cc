#include "driver/worker/launch.h"

#include <fcntl.h>

#include <cstdio>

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

cl::Event Launch::Enqueue() const {
  cl::Event execution;
  try {
    device_.queue.enqueueNDRangeKernel(
        kernel_, cl::NullRange, Range(step_.global_shape()),
        Range(step_.local_shape()), nullptr, &execution);
  } catch (const cl::Error& error) {
    // NVIDIA's runtime gives the last for a group that needs too many
    // registers.
    if (error.err() != CL_INVALID_WORK_GROUP_SIZE &&
        error.err() != CL_INVALID_WORK_ITEM_SIZE &&
        error.err() != CL_OUT_OF_RESOURCES)
      throw;
    const size_t most =
        kernel_.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device_.device);
    if (std::cmp_less_equal(ShapeVolume(step_.local_shape()), most)) throw;
    throw GroupRefused(fmt::format(
        "the kernel takes groups of at most {} here, not {}{}: {}", most,
        ShapeName(step_.local_shape()),
        error.err() == CL_OUT_OF_RESOURCES ? ", or needs too much local memory"
                                           : "",
        DescribeError(error.what(), error.err())));
  }
  return execution;
}

void Launch::Run() {
  for (const Transfer& transfer : transfers_)
    transfer.memory.Write(transfer.input.data());
  Await(Enqueue());
  for (Transfer& transfer : transfers_) {
    transfer.output.resize(transfer.memory.bytes());
    transfer.memory.Read(transfer.output.data());
  }
  device_.queue.finish();
}

void Await(const cl::Event& execution) {
  execution.wait();
  const cl_int status = execution.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
  if (status < 0) throw cl::Error(status, "the kernel's event");
}

}  // namespace clharvest
