// The ways of timing a launch. docs/timing.md says what each is for.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "driver/worker/launch.h"
#include "driver/worker/timing/instruments.h"

namespace clharvest {

// Takes timed runs of a launch whose inputs have been chosen. Every run starts
// from those inputs, and its time is the sum over the launch's steps. Failures
// are thrown as cl::Error.
class Timer {
 public:
  virtual ~Timer() = default;

  // Makes from 1 to `most` runs, and more than one only if they are short. A
  // run gives no sample if a timestamp is impossible, or it spans a suspension.
  virtual std::vector<std::optional<v1::Sample>> Take(int64_t most) = 0;

  // Makes exactly one run, on the inputs that the launch has now, and leaves
  // its outputs in the launch. Take() must not follow it.
  virtual std::optional<v1::Sample> TakeOnNewInputs() = 0;
};

// Each run writes all buffers, launches the kernel, and reads them back. The
// arguments must outlive the timer.
std::unique_ptr<Timer> MakeTransfersTimer(const Instruments& instruments,
                                          Launch& launch, bool pinned);

// 256 MiB of device memory, which a kernel runs through to evict the caches.
class CacheSweep {
 public:
  explicit CacheSweep(const Instruments& instruments);
  void Enqueue() const;

 private:
  const OpenDevice& device_;
  size_t bytes_;
  cl::Buffer memory_;
  cl::Kernel kernel_;
};

// The data stays on the device. If `sweep` is not null, it runs before each
// launch. `unread` is as LaunchRequest.unread_buffers.
std::unique_ptr<Timer> MakeResidentTimer(Instruments& instruments,
                                         Launch& launch,
                                         const CacheSweep* sweep,
                                         const std::set<int>& unread);

// Makes the timers of one method, and owns what they share. The arguments must
// outlive it.
class Timers {
 public:
  Timers(Instruments& instruments, const worker::TimingMethod& method);

  std::unique_ptr<Timer> For(Launch& launch, const std::set<int>& unread = {});

 private:
  Instruments& instruments_;
  const worker::TimingMethod& method_;
  std::optional<CacheSweep> sweep_;
};

// Counts a run that gave no sample, and throws if too many do.
void DropSample(worker::Timings& timings);

}  // namespace clharvest
