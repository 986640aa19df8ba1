#include "cli/output/timing_notes.h"

#include <fmt/core.h>

#include "cli/output/terminal.h"

namespace clharvest {

void TimingNotes::Finish() const {
  if (near_floor_ > 0) {
    Say(fmt::format(
        "Too near the launch floor to say much about the kernel: {} of {} "
        "timed. --size auto finds a size that fills the device.",
        near_floor_, timed_));
  }
  if (on_host_clock_ > 0) {
    Say(fmt::format(
        "Timed by the host's clock, since the device's is false: {} of {}.",
        on_host_clock_, timed_));
  }
}

}  // namespace clharvest
