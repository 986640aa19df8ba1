// The worker's own kernels, with which it proves a device and its clock, keeps
// a queue busy, and evicts caches. Failures are thrown.
#pragma once

#include <chrono>

#include "clharvest/worker/driver.pb.h"
#include "driver/judging/clock_rules.h"
#include "driver/worker/device_info.h"
#include "driver/worker/launch.h"

namespace clharvest {

Timestamps TimestampsOf(const cl::Event& event);

class Instruments {
 public:
  // Builds the kernels, and runs none. `device` must outlive this object.
  explicit Instruments(const OpenDevice& device);

  const OpenDevice& device() const { return device_; }
  const cl::Program& program() const { return program_; }
  Holdings holdings() const { return {{{0, program_}}}; }

  // Throws unless a known-good kernel passes the output check that any kernel
  // gets, with the right output.
  void ProveDevice() const;

  // Returns whether the device leaves a long loop early, as Mesa's llvmpipe
  // does after 65,535 rounds.
  bool CutsLoops() const;

  // Sets the device's clock against the host's. If it is false, times come from
  // the host's clock from now on.
  const worker::ClockProof& ProveClock();
  bool uses_host_clock() const { return !clock_.fault().empty(); }
  int64_t tick_ns() const { return clock_.tick_ns(); }

  // Returns the launch of one work-item that returns at once.
  static worker::LaunchRequest EmptyLaunch();

  // Enqueues one work-item that computes for about this long. It always ends by
  // itself, whatever becomes of the host.
  cl::Event Hold(std::chrono::duration<double> length);
  // Corrects the length of later holds by one that has ended, since a GPU's
  // speed follows its load.
  void LearnFrom(const cl::Event& hold);

 private:
  bool ComputesRightly(int64_t items, uint32_t rounds) const;
  cl::Event Spin(cl_uint rounds);
  WatchedCommand Watch(cl_uint rounds);

  const OpenDevice& device_;
  cl::Program program_;
  cl::Kernel spin_;
  cl::Buffer state_;
  worker::ClockProof clock_;
  cl_uint last_rounds_ = 0;
  double ns_per_round_ = 1;
};

}  // namespace clharvest
