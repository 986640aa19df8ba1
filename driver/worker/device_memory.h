#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include "clharvest/v1/launch.pb.h"
#include "driver/worker/device_info.h"

namespace clharvest {

// The runtime will not make this launch, though it may make others.
struct LaunchRefused : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Waits for a queue as its scope ends, so that no command still uses our memory
// when a later one throws.
class QueuedCommands {
 public:
  explicit QueuedCommands(const cl::CommandQueue& queue) : queue_(queue) {}
  QueuedCommands(const QueuedCommands&) = delete;
  QueuedCommands& operator=(const QueuedCommands&) = delete;
  ~QueuedCommands() { clFinish(queue_()); }

  // Waits now, and throws if any of the commands has failed.
  void Await();

  void Add(cl::Event event) { events_.push_back(std::move(event)); }

 private:
  const cl::CommandQueue& queue_;
  std::vector<cl::Event> events_;
};

// The buffer or image of one argument. Failures are thrown as cl::Error.
class DeviceMemory {
 public:
  // A buffer lies between two guard regions of at least `guard_bytes`, if that
  // is not 0 and the device has room.
  DeviceMemory(const OpenDevice& device, const v1::ArgumentPlan& plan,
               size_t guard_bytes);

  // Returns the memory to pass for `bytes` bytes from `offset` on, or for all
  // the rest if `bytes` is 0. It may throw LaunchRefused, as the constructor
  // may.
  cl::Memory View(size_t offset, size_t bytes);

  size_t bytes() const { return bytes_; }

  // `host` has room for bytes(). The command is waited for, unless it is to
  // join `queued`.
  cl::Event Write(const char* host, QueuedCommands* queued = nullptr) const;
  cl::Event Read(char* host, QueuedCommands* queued = nullptr) const;

  // Enqueues a copy, on the device, from memory of the same plan.
  void CopyFrom(const DeviceMemory& other) const;

  void FillGuards(char pattern, QueuedCommands& queued);
  void FetchGuards(QueuedCommands& queued);
  // The offset from the buffer's start of a byte in the fetched guards that has
  // changed.
  std::optional<int64_t> ChangedGuard(char pattern) const;

 private:
  // The bindings have a class for each type of image, and none for any.
  // NOLINTNEXTLINE(bugprone-exception-escape): their assignment may throw.
  struct AnyImage : cl::Image {
    AnyImage() = default;
    explicit AnyImage(cl_mem image) : cl::Image(image) {}
  };

  void MakeImage(const OpenDevice& device, const v1::ArgumentPlan& plan);

  cl::CommandQueue queue_;
  size_t bytes_;
  size_t guard_bytes_ = 0;
  // The host's copy of the region after the buffer, and then of that before it.
  std::string guards_;
  cl::Buffer whole_;
  cl::Buffer buffer_;
  AnyImage image_;
  cl::array<cl::size_type, 3> image_shape_{};
};

}  // namespace clharvest
