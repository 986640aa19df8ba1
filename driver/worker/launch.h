// Running a planned launch. Failures are thrown as cl::Error. What is allocated
// is soon released, so that damage to the heap tends to show while the kernel
// that did it is still the one being asked about.
#pragma once

#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/io/unique_fd.h"
#include "clharvest/worker/driver.pb.h"
#include "driver/worker/device_info.h"
#include "driver/worker/device_memory.h"
#include "model/launch/buffer_content.h"

namespace clharvest {

// What a worker has been sent, and workloads refer to.
struct Holdings {
  // By handle.
  std::map<int, cl::Program> programs;
  DataFiles data;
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

// A workload's kernels, with its memory allocated.
class Launch {
 public:
  // A buffer or an image.
  struct Transfer {
    const v1::ArgumentPlan& content;
    DeviceMemory memory;
    std::string input;
    std::string output;  // Of the last run.
  };

  // The arguments must outlive it. It may throw LaunchRefused.
  Launch(const OpenDevice& device, const Holdings& held,
         const worker::Workload& workload, size_t guard_bytes);

  // Sets the values and inputs of the runs that follow. The inputs are made
  // unless `made` has them.
  void Choose(InputSet inputs, std::vector<std::string> made = {});

  std::vector<std::string> TakeInputs();

  int steps() const { return workload_.steps_size(); }

  void WriteInputs() const;
  void ReadOutputs();

  // Enqueues one step's kernel alone. It may throw LaunchRefused.
  cl::Event Enqueue(int step = 0) const;

  // Writes all inputs to the device, runs each step and reads all back.
  // If `go_on` is given, it is asked after each step.
  void Run(const std::function<bool(int step)>& go_on = {});

  // Resets the padding in the outputs, to which a device may write anything.
  void ClearPadding();

  // One for each of the workload's buffers, in order.
  std::vector<Transfer>& transfers() { return transfers_; }

 private:
  void SetArgument(const worker::Workload::Argument& given, cl_uint index,
                   cl::Kernel& kernel);

  std::string Content(const v1::ArgumentPlan& argument, InputSet inputs) const;

  const OpenDevice& device_;
  const DataFiles& data_;
  const worker::Workload& workload_;
  std::vector<Transfer> transfers_;
  std::vector<cl::Memory> views_;
  std::vector<cl::Sampler> samplers_;
  // One for each step.
  std::vector<cl::Kernel> kernels_;
};

// Waits for a kernel, and throws if it failed.
void Await(const cl::Event& execution);

}  // namespace clharvest
