// A launch or a transfer that has been enqueued, and its line in the journal.
#pragma once

#include <array>
#include <memory>
#include <string>

#include "capture/layer.h"
#include "capture/snapshot.h"

namespace clharvest::capture {

// It holds no text, so that a launch allocates nothing.
struct PendingCommand {
  struct Range {
    Range() = default;
    // `given` may be null.
    Range(const size_t* given, cl_uint dimensions);

    std::array<size_t, 3> extents{};
    cl_uint count = 0;
  };

  // Appends the start of its line, without the closing brace.
  void AppendTo(std::string& lines) const;

  // One reference is this object's. Null if the runtime refused the command.
  cl_event event = nullptr;
  // The id in the journal, or -1 for a transfer.
  int kernel = -1;
  Range global;
  Range local;
  Range offset;
  std::unique_ptr<Snapshot> snapshot;
};

void AppendNumber(uint64_t number, std::string& lines);

}  // namespace clharvest::capture
