// What a device's timestamps are worth. Pure functions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace clharvest {

// A command's START and END.
struct Timestamps {
  uint64_t start = 0;
  uint64_t end = 0;
};

// The time that commands took together, or nothing if a timestamp is missing or
// runs backwards. If the clock saw none of it, it counts as one tick.
std::optional<int64_t> TotalTime(const std::vector<Timestamps>& commands,
                                 int64_t tick_ns);

// A command, with the host's clock just before it was enqueued and just after
// the wait for it.
struct WatchedCommand {
  int64_t before_ns = 0;
  Timestamps device;
  int64_t after_ns = 0;
};

// Says how the device's clock contradicts the host's, or returns an empty
// string. The two commands ran with a pause between them, and no device can run
// the first in less than `least_ns`. A busy machine only widens the host's
// bounds, so it cannot make a true clock look false.
std::string FaultOfClock(const WatchedCommand& first,
                         const WatchedCommand& second, int64_t least_ns);

// Returns the longest step that all of the commands' times are multiples of. A
// step that is no whole number of nanoseconds is rounded.
int64_t TickOf(const std::vector<Timestamps>& commands);

}  // namespace clharvest
