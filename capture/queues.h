// Follows command queues, and writes each command to the journal once it has
// ended. Every queue is made with profiling, which the application is not
// shown.
#pragma once

#include <list>
#include <memory>
#include <string>

#include "capture/layer.h"
#include "capture/snapshot.h"

namespace clharvest::capture {

// Returns the device's id in the journal, and writes it there if it is new.
int NumberOfDevice(cl_device_id device);

// A command that has been enqueued.
struct PendingCommand {
  // One reference is this object's. Null if the runtime refused the command.
  cl_event event = nullptr;
  // The start of its line in the journal, without the closing brace.
  std::string entry;
  std::unique_ptr<Snapshot> snapshot;
};

void Follow(cl_command_queue queue, PendingCommand command);

// Writes the commands that have ended. It waits for none.
void CollectEnded();

}  // namespace clharvest::capture
