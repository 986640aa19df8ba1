// Running a planned launch. Failures are thrown as cl::Error. What is allocated
// is soon released, so that damage to the heap tends to show while the kernel
// that did it is still the one being asked about.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "base/io/unique_fd.h"
#include "clharvest/worker/driver.pb.h"
#include "driver/worker/device_info.h"
#include "driver/worker/device_memory.h"
#include "model/launch/buffer_content.h"

namespace clharvest {

// The runtime will not run this kernel in groups so large.
struct GroupRefused : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Sends stdout to /dev/null for as long as it lives.
class MutedStdout {
 public:
  MutedStdout();
  MutedStdout(const MutedStdout&) = delete;
  MutedStdout& operator=(const MutedStdout&) = delete;
  ~MutedStdout();

 private:
  UniqueFd saved_;
};

// What a check leaves for the timed runs, should they come next.
struct HostMemory {
  std::string workload;  // Serialized.
  // For each buffer and image, its main input and room for its output.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
};

// A kernel with its memory allocated.
class Launch {
 public:
  // A buffer or an image.
  struct Transfer {
    const v1::ArgumentPlan& content;
    DeviceMemory memory;
    std::string input;
    std::string output;  // Of the last run.
  };

  Launch(const OpenDevice& device, const cl::Program& program,
         const worker::LaunchRequest& request, size_t guard_bytes);

  // Sets the values and inputs of the runs that follow. The inputs are made
  // unless `made` has them.
  void Choose(InputSet inputs, std::vector<std::string> made = {});

  std::vector<std::string> TakeInputs();

  // Enqueues the kernel alone. It may throw GroupRefused.
  cl::Event Enqueue() const;

  // Writes all inputs to the device, runs the kernel and reads all back.
  void Run();

  // Zeroes the padding in the outputs, to which a device may write anything.
  void ClearPadding();

  // One for each of the workload's buffers, in order.
  std::vector<Transfer>& transfers() { return transfers_; }

 private:
  const OpenDevice& device_;
  const worker::Workload& workload_;
  const worker::Workload::Step& step_;
  std::vector<Transfer> transfers_;
  std::vector<cl::Sampler> samplers_;
  cl::Kernel kernel_;
};

// Waits for a kernel, and throws if it failed.
void Await(const cl::Event& execution);

}  // namespace clharvest
