#include "cli/output/timing_notes.h"

#include <fmt/core.h>

#include "cli/output/terminal.h"

namespace clharvest {

void TimingNotes::Finish() const {
  if (near_floor_ > 0) {
    Say(fmt::format(
        "Too near the launch floor to say much about the kernel: {} of {} "
        "timed. {}",
        near_floor_, timed_,
        is_replay_ ? "Capture a larger run to fill the device."
        : has_automatic_size_
            ? "If the automatic size was found on another device or in another "
              "mode, --replan finds it anew."
            : "--size auto finds a size that fills the device."));
  }
  if (on_host_clock_ > 0) {
    Say(fmt::format(
        "Timed by the host's clock, since the device's is false: {} of {}.",
        on_host_clock_, timed_));
  }
}

}  // namespace clharvest
