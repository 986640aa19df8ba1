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

// For any device of that name, or for the one on that host.
Queue TaskQueue(const SelectedDevice& selected);
Queue AnswerQueue();

worker::FleetTask ToMessage(const Task& task);

// Checks all that the driver takes for granted, under this machine's limits.
StatusOr<Task> FromMessage(const worker::FleetTask& message,
                           const Limits& limits);

worker::FleetAnswer::Finding ToMessage(Finding finding);

}  // namespace clharvest
