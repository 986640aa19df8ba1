// Builds and runs programs on this machine's devices.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/idle_pool.h"
#include "base/limits.h"
#include "base/status.h"
#include "base/turnstile.h"
#include "clharvest/v1/result.pb.h"
#include "driver/checker_client.h"
#include "driver/device_catalog.h"
#include "driver/device_worker.h"

namespace clharvest {

struct KernelTask {
  int64_t id = 0;
  // Empty for the row that stands for a source with no known kernel. It gets a
  // result only if the program does not build or holds no kernel.
  std::string name;
  std::optional<v1::Signature> signature;
  std::vector<v1::DynamicParams> sizes;  // Canonical.
};

// The work on one program for one device. It is complete in itself.
struct Task {
  v1::Program program;  // Canonical.
  std::vector<KernelTask> kernels;
  int64_t runs = 0;
  int64_t seed = 0;
  v1::Inputs inputs = v1::INPUTS_UNSPECIFIED;
  v1::LaunchSpec launch;  // Canonical.
  Seconds timeout{};
  Seconds build_timeout{};
};

// A result that is yet to be stored, with its timed runs. One that has no
// requested_size holds for all of the kernel's sizes.
using ResultSink =
    std::function<Status(v1::Result, const std::vector<v1::Sample>&)>;

// Thread-safe. Up to `workers` threads build, plan and check at once; timed
// runs wait until they have the machine to themselves. Workers stay warm
// between tasks and end with this object.
class Driver {
 public:
  Driver(const Limits& limits, int workers)
      : limits_(limits), machine_(workers) {}

  // Discovered on first use, and again for as long as a runtime is failing.
  StatusOr<DeviceCatalog> Devices(const std::stop_token& stop);

  // Gives `sink` each result as it is known, and returns the names of the
  // kernels that the device found in the program. A crash, hang or OpenCL error
  // is a result, and the remaining sizes and kernels go on in a new worker. An
  // error status means that the device is unusable, `sink` failed or `stop` was
  // requested.
  StatusOr<std::vector<std::string>> Run(const v1::Device& device,
                                         const DeviceAddress& address,
                                         const Task& task,
                                         const ResultSink& sink,
                                         const std::stop_token& stop);

 private:
  Limits limits_;
  Turnstile machine_;
  IdlePool<CheckerProcess> idle_checkers_;
  std::mutex mutex_;
  std::optional<DeviceCatalog> catalog_;
  std::map<std::string, IdlePool<DeviceWorker>> idle_;
};

}  // namespace clharvest
