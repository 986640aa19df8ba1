#include "driver/worker/timing/timer.h"

#include <stdexcept>

namespace clharvest {

Timers::Timers(Instruments& instruments, const worker::TimingMethod& method)
    : instruments_(instruments), method_(method) {
  if (method.timing() == v1::TIMING_COLD) sweep_.emplace(instruments);
}

std::unique_ptr<Timer> Timers::For(Launch& launch,
                                   const std::set<int>& unread) {
  if (!sweep_ && method_.timing() != v1::TIMING_HOT)
    return MakeTransfersTimer(instruments_, launch, method_.pinned());
  return MakeResidentTimer(instruments_, launch, sweep_ ? &*sweep_ : nullptr,
                           unread);
}

void DropSample(worker::Timings& timings) {
  timings.set_dropped_samples(timings.dropped_samples() + 1);
  if (timings.dropped_samples() > 2 * timings.samples_size() + 40) {
    throw std::runtime_error(
        "the device's timestamps are missing or run backwards, or most runs "
        "span a suspension");
  }
}

}  // namespace clharvest
