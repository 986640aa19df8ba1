#include "driver/worker/device_memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "driver/worker/opencl_error.h"
#include "model/launch/image_format.h"
#include "model/launch/launch_plan.h"

namespace clharvest {

void QueuedCommands::Await() {
  queue_.finish();
  for (const cl::Event& event : std::exchange(events_, {})) {
    const cl_int status = event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
    if (status < 0) throw cl::Error(status, kQueuedTransfer);
  }
}

DeviceMemory::DeviceMemory(const OpenDevice& device,
                           const v1::ArgumentPlan& plan, size_t guard_bytes)
    : queue_(device.queue), bytes_(static_cast<size_t>(BufferBytes(plan))) {
  if (plan.argument().kind() == v1::Argument::IMAGE) {
    MakeImage(device, plan);
    return;
  }
  if (guard_bytes != 0) {
    guard_bytes = std::max<size_t>(
        guard_bytes,
        device.device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8);
  }
  const auto room = static_cast<size_t>(device.description.max_buffer_bytes());
  if (bytes_ + 2 * guard_bytes <= room) guard_bytes_ = guard_bytes;
  whole_ = {device.context, CL_MEM_READ_WRITE, bytes_ + 2 * guard_bytes_};
  const cl_buffer_region inside{guard_bytes_, bytes_};
  buffer_ = guard_bytes_ == 0
                ? whole_
                : whole_.createSubBuffer(CL_MEM_READ_WRITE,
                                         CL_BUFFER_CREATE_TYPE_REGION, &inside);
}

void DeviceMemory::MakeImage(const OpenDevice& device,
                             const v1::ArgumentPlan& plan) {
  image_shape_.fill(1);
  std::copy(plan.image_shape().begin(), plan.image_shape().end(),
            image_shape_.begin());
  const PixelFormat pixel = PixelFormatOf(plan);
  const cl::ImageFormat format(pixel.order, pixel.type);
  const ImageGeometry geometry = GeometryOf(plan);
  cl_image_desc description{geometry.type, geometry.extents[0],
                            geometry.extents[1], geometry.extents[2],
                            geometry.layers};
  if (geometry.type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    whole_ = {device.context, CL_MEM_READ_WRITE, bytes_};
    description.buffer = whole_();
  }
  cl_int error = CL_SUCCESS;
  image_ = AnyImage(clCreateImage(device.context(), CL_MEM_READ_WRITE, &format,
                                  &description, nullptr, &error));
  if (error == CL_SUCCESS) return;
  if (error != CL_IMAGE_FORMAT_NOT_SUPPORTED &&
      error != CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)
    throw cl::Error(error, "clCreateImage");
  const v1::ImageFormat named =
      NameImageFormat(pixel.order, pixel.type).value();
  throw LaunchRefused(fmt::format("the device has no images of {} {}",
                                  named.order(), named.type()));
}

cl::Memory DeviceMemory::View(size_t offset, size_t bytes) {
  if (buffer_() == nullptr) return cl::Memory(image_(), true);
  const cl_buffer_region part{
      guard_bytes_ + offset,
      std::min(bytes == 0 ? bytes_ : bytes, bytes_ - offset)};
  if (part.size == bytes_) return cl::Memory(buffer_(), true);
  try {
    return cl::Memory(
        whole_.createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION,
                               &part)(),
        true);
  } catch (const cl::Error& error) {
    if (error.err() != CL_MISALIGNED_SUB_BUFFER_OFFSET) throw;
    throw LaunchRefused(fmt::format(
        "the device needs a view to start at a multiple of {} bytes, not at {}",
        queue_.getInfo<CL_QUEUE_DEVICE>()
                .getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() /
            8,
        offset));
  }
}

cl::Event DeviceMemory::Write(const char* host, QueuedCommands* queued) const {
  const cl_bool blocks = queued == nullptr ? CL_TRUE : CL_FALSE;
  cl::Event event;
  if (buffer_() != nullptr) {
    queue_.enqueueWriteBuffer(buffer_, blocks, 0, bytes_, host, nullptr,
                              &event);
  } else {
    queue_.enqueueWriteImage(image_, blocks, {}, image_shape_, 0, 0, host,
                             nullptr, &event);
  }
  if (queued != nullptr) queued->Add(event);
  return event;
}

cl::Event DeviceMemory::Read(char* host, QueuedCommands* queued) const {
  const cl_bool blocks = queued == nullptr ? CL_TRUE : CL_FALSE;
  cl::Event event;
  if (buffer_() != nullptr) {
    queue_.enqueueReadBuffer(buffer_, blocks, 0, bytes_, host, nullptr, &event);
  } else {
    queue_.enqueueReadImage(image_, blocks, {}, image_shape_, 0, 0, host,
                            nullptr, &event);
  }
  if (queued != nullptr) queued->Add(event);
  return event;
}

void DeviceMemory::CopyFrom(const DeviceMemory& other) const {
  if (buffer_() != nullptr) {
    queue_.enqueueCopyBuffer(other.buffer_, buffer_, 0, 0, bytes_);
  } else {
    queue_.enqueueCopyImage(other.image_, image_, {}, {}, image_shape_);
  }
}

void DeviceMemory::FillGuards(char pattern, QueuedCommands& queued) {
  if (guard_bytes_ == 0) return;
  guards_.assign(2 * guard_bytes_, pattern);
  for (const size_t start : {size_t{0}, guard_bytes_ + bytes_}) {
    cl::Event event;
    queue_.enqueueWriteBuffer(whole_, CL_FALSE, start, guard_bytes_,
                              guards_.data(), nullptr, &event);
    queued.Add(event);
  }
}

void DeviceMemory::FetchGuards(QueuedCommands& queued) {
  if (guard_bytes_ == 0) return;
  char* copy = guards_.data();
  for (const size_t start : {guard_bytes_ + bytes_, size_t{0}}) {
    cl::Event event;
    queue_.enqueueReadBuffer(whole_, CL_FALSE, start, guard_bytes_,
                             std::exchange(copy, copy + guard_bytes_), nullptr,
                             &event);
    queued.Add(event);
  }
}

std::optional<int64_t> DeviceMemory::ChangedGuard(char pattern) const {
  const size_t changed = guards_.find_first_not_of(pattern);
  if (changed == std::string::npos) return std::nullopt;
  return changed < guard_bytes_ ? static_cast<int64_t>(bytes_ + changed)
                                : static_cast<int64_t>(changed) -
                                      static_cast<int64_t>(guards_.size());
}

}  // namespace clharvest
