// Follows command queues, and writes each command to the journal once it has
// ended. Every queue is made with profiling, which the application is not
// shown.
#pragma once

#include "capture/command.h"
#include "capture/layer.h"

namespace clharvest::capture {

// Returns the device's id in the journal, and writes it there if it is new.
int NumberOfDevice(cl_device_id device);

void Follow(cl_command_queue queue, PendingCommand command);

// Writes the commands that have ended. It waits for none.
void CollectEnded();

}  // namespace clharvest::capture
