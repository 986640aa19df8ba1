#pragma once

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
  // DRIVER_CRASH, DRIVER_TIMEOUT or CL_ERROR, in place of a reply.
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

  // False after any failure: the state of the device is then unknown.
  bool healthy() const { return healthy_; }
  void Retire() { healthy_ = false; }

  // The programs that it has been asked to build and the launches that it has
  // been asked to check, its own proof aside.
  int uses() const { return uses_; }

  // Whether earlier work, beyond the last `own_uses`, may have caused
  // `failure`. A timeout is too costly to repeat.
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
  int uses_ = 0;
};

}  // namespace clharvest
