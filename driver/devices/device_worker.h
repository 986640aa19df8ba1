#pragma once

#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "base/limits.h"
#include "base/process/machine.h"
#include "base/process/worker_process.h"
#include "base/status.h"
#include "clharvest/worker/driver.pb.h"
#include "driver/data_supply.h"
#include "driver/devices/device_catalog.h"
#include "model/launch/launch_plan.h"

namespace clharvest {

// What came of one request to a device.
struct Answer {
  // DRIVER_CRASH, DRIVER_TIMEOUT, CL_ERROR or INVALID_DYNAMIC_PARAMS, if the
  // request failed.
  std::optional<Ending> failure;
  worker::DriverReply reply;
  std::string printed;
  // What the runtime said of a kernel that it cannot run.
  std::string complaint;
  RunningClock clock;
};

// Waits until kernels may be run, untimed, on the card that `lock` names. A GPU
// runs one launch at a time, so that none takes another's memory or its blame.
// A CPU is shared with other untimed work.
inline StatusOr<Machine::Pass> PassToLaunch(Machine& machine,
                                            const std::string& lock,
                                            const std::stop_token& stop) {
  return lock.empty() ? machine.Share(stop) : machine.Own(stop, lock);
}

// A worker process with one device open. One thread at a time may use it.
class DeviceWorker {
 public:
  // Fails unless the card builds and runs a known-good kernel correctly, so
  // that a broken set-up is never blamed on a kernel. UNAVAILABLE says that it
  // does not, and ALREADY_EXISTS that it would not even open, as when another
  // process has it to itself. The caller must hold no pass of `machine`.
  static StatusOr<std::unique_ptr<DeviceWorker>> Start(
      const v1::Device& device, const DeviceAddress& address,
      const Limits& limits, Machine& machine, const std::stop_token& stop);

  // Why the device's clock is false, if it is, and the tick of the one in use.
  const worker::ClockProof& clock() const { return clock_; }
  v1::Result::Clock clock_kind() const {
    return clock_.fault().empty() ? v1::Result::START_TO_END : v1::Result::HOST;
  }

  // An error status is the worker's own failure, or cancellation.
  StatusOr<Answer> Ask(const worker::DriverRequest& request, Seconds timeout,
                       const std::stop_token& stop);

  // Gives the worker the large data files of a request that launches kernels.
  Status SupplyData(const worker::DriverRequest& request,
                    const PieceReader& read, Seconds timeout,
                    const std::stop_token& stop);

  // Returns false after a failure that leaves the state of the device unknown.
  // That is any but a launch that was refused for its group or for memory.
  bool healthy() const { return healthy_; }
  void Retire() { healthy_ = false; }

  // Counts the requests to build a program or to run a launch, except those
  // that only time one. The known-good kernel does not count.
  int uses() const { return uses_; }

  // Counts them by how much a runtime's leaks and caches may grow with each.
  int wear() const {
    return uses_ - single_runs_ + single_runs_ / kSingleRunsPerUse;
  }

  // A program that the worker holds from one task to the next.
  struct KeptBuild {
    int handle = 0;
    worker::BuildReport report;
  };
  // By a digest of the request to build it.
  std::map<std::string, KeptBuild>& kept_builds() { return kept_builds_; }

  // Asks the device's compiler a question, and remembers the answer. If the
  // worker fails, the reply says that nothing was built.
  StatusOr<worker::ProbeReply> Probe(const worker::ProbeRequest& probe,
                                     Seconds timeout, Machine& machine,
                                     const std::stop_token& stop);

  // Returns whether the device leaves long loops before their end. The first
  // call runs a kernel, under a pass that the caller holds.
  StatusOr<bool> CutsLoops(Seconds timeout, const std::stop_token& stop);

  // Returns whether work before the last `own_uses` uses may have caused
  // `failure`, so that it is worth repeating in a new worker. It is false for a
  // timeout, which is too costly to repeat.
  bool MayHaveInherited(const Ending& failure, int own_uses) const {
    return failure.outcome != v1::DRIVER_TIMEOUT && uses_ > own_uses;
  }

 private:
  // A check makes dozens of runs for their output with each build.
  static constexpr int kSingleRunsPerUse = 32;

  DeviceWorker(std::unique_ptr<WorkerProcess> process, std::string lock)
      : process_(std::move(process)), lock_(std::move(lock)) {}

  Status Prove(const v1::Device& device, int position, Seconds timeout,
               Machine& machine, const std::stop_token& stop);

  std::unique_ptr<WorkerProcess> process_;
  std::string lock_;
  worker::ClockProof clock_;
  bool healthy_ = true;
  std::optional<bool> cuts_loops_;
  DataSupply data_;
  // By the serialized request.
  std::map<std::string, worker::ProbeReply> probes_;
  std::map<std::string, KeptBuild> kept_builds_;
  int uses_ = 0;
  int single_runs_ = 0;
};

}  // namespace clharvest
