// What a server and its fleet agree on: where messages go, and what they hold.
#pragma once

#include <vector>

#include "clharvest/worker/fleet.pb.h"
#include "driver/devices/device_selection.h"
#include "driver/task.h"
#include "server/fleet/broker.h"

namespace clharvest {

inline constexpr const char* kPresenceSubject = "clharvest.presence";
inline constexpr const char* kTaskStream = "tasks";

// Returns the queue that all machines with this device share, or one host's own
// queue if the device was selected as SEL@HOST.
Queue TaskQueue(const SelectedDevice& selected);
Queue AnswerQueue();

worker::FleetTask ToMessage(const Task& task);

// Validates all that the driver takes for granted, under this machine's limits.
StatusOr<Task> FromMessage(const worker::FleetTask& message,
                           const Limits& limits);

worker::FleetAnswer::Finding ToMessage(Finding finding);

}  // namespace clharvest
