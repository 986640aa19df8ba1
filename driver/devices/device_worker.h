#pragma once

#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "base/limits.h"
#include "base/process/worker_process.h"
#include "base/status.h"
#include "clharvest/worker/driver.pb.h"
#include "driver/devices/device_catalog.h"
#include "model/launch/launch_plan.h"

namespace clharvest {

// What came of one request to a device.
struct Answer {
  // DRIVER_CRASH, DRIVER_TIMEOUT or CL_ERROR, if the request failed.
  std::optional<Ending> failure;
  worker::DriverReply reply;
  std::string printed;
  // What the runtime said of a kernel that it cannot run.
  std::string complaint;
  RunningClock clock;
};

// A worker process with one device open. One thread at a time may use it.
class DeviceWorker {
 public:
  // Fails unless the device builds, runs and times a known-good kernel
  // correctly, so that a broken set-up is never blamed on a kernel.
  static StatusOr<std::unique_ptr<DeviceWorker>> Start(
      const v1::Device& device, const DeviceAddress& address,
      const Limits& limits, const std::stop_token& stop);

  // An error status is the worker's own failure, or cancellation.
  StatusOr<Answer> Ask(const worker::DriverRequest& request, Seconds timeout,
                       const std::stop_token& stop);

  // Returns false after any failure, since the state of the device is then
  // unknown.
  bool healthy() const { return healthy_; }
  void Retire() { healthy_ = false; }

  // Counts the requests to build a program or to run a launch, except those
  // that only time one. The known-good kernel does not count.
  int uses() const { return uses_; }

  // Asks the device's compiler a question, and remembers the answer. If the
  // worker fails, the reply says that nothing was built.
  StatusOr<worker::ProbeReply> Probe(const worker::ProbeRequest& probe,
                                     Seconds timeout,
                                     const std::stop_token& stop);

  // Returns whether work before the last `own_uses` uses may have caused
  // `failure`, so that it is worth repeating in a new worker. It is false for a
  // timeout, which is too costly to repeat.
  bool MayHaveInherited(const Ending& failure, int own_uses) const {
    return failure.outcome != v1::DRIVER_TIMEOUT && uses_ > own_uses;
  }

 private:
  explicit DeviceWorker(std::unique_ptr<WorkerProcess> process)
      : process_(std::move(process)) {}

  Status Prove(const v1::Device& device, int position, const Limits& limits,
               const std::stop_token& stop);

  std::unique_ptr<WorkerProcess> process_;
  bool healthy_ = true;
  // By the serialized request.
  std::map<std::string, worker::ProbeReply> probes_;
  int uses_ = 0;
};

}  // namespace clharvest
