// The arguments of one launch, and its buffers' content before and after. The
// buffers are read by commands in the launch's own queue, so nothing need wait.
#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "capture/folder.h"
#include "capture/kernels.h"
#include "capture/layer.h"

namespace clharvest::capture {

// Says why a launch that was chosen has no snapshot.
void NoteSkipped(const KernelFunction& function, const std::string& why);

class Snapshot {
 public:
  // `entry` is the start of its line in the journal. A step of a sequence holds
  // whole buffers, and any other launch only the parts that it is given. It
  // throws std::domain_error if the launch cannot be replayed.
  Snapshot(const KnownKernel& kernel, cl_command_queue queue, Json entry,
           bool is_step);
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  // The reads must have ended.
  ~Snapshot();

  // Enqueues the reads that go before the launch. Returns what it must wait for
  // in place of `wait_for`, or null if there is no read.
  cl_event ReadBefore(std::span<const cl_event> wait_for);

  void ReadAfter(cl_event launch);

  void Await() const;
  bool HasEnded() const;

  // Stores the content and the entry, or else says why not. `status` is the
  // launch's.
  void Write(cl_int status);

 private:
  // A stretch of a buffer that is no sub-buffer, or an image.
  struct Part {
    cl_mem memory = nullptr;
    size_t start = 0;
    size_t end = 0;
    // As in the journal. Null for a buffer.
    Json image;
    std::string before;
    std::string after;
  };

  static Part PartOf(cl_mem memory);
  void ReadAll(std::string Part::*into, std::span<const cl_event> wait_for);
  void Read(const Part& part, std::string& into,
            std::span<const cl_event> wait_for);

  const KernelFunction& function_;
  cl_command_queue queue_;
  Json entry_;
  std::vector<Part> parts_;
  int64_t bytes_ = 0;
  std::vector<cl_event> reads_;
  cl_event barrier_ = nullptr;
  cl_int error_ = CL_SUCCESS;
};

}  // namespace clharvest::capture
