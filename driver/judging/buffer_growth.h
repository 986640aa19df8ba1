// Lengthening the buffers of a plan that was partly a guess, after a run on the
// device has left them. Pure.
#pragma once

#include <map>

#include "clharvest/worker/checker.pb.h"
#include "clharvest/worker/driver.pb.h"

namespace clharvest {

class BufferGrowth {
 public:
  // Only lengths that the planner chose for `request`, and that no simulation
  // of the whole launch has proved, may grow.
  BufferGrowth(const worker::PlanRequest& request, const v1::LaunchPlan& plan);

  // Whether every buffer that may have been left is one of those. Then the
  // fault may be the plan's. `seen` is empty after a crash.
  bool IsToBlame(const worker::Observations& seen) const;

  // Lengthens the buffer that was overrun, or all if it is not known which.
  // Returns false if that would not help, or has been tried often enough.
  bool Grow(const worker::Observations& seen, v1::LaunchPlan& plan);

 private:
  struct Buffer {
    bool may_grow = false;
    size_t times_grown = 0;
  };

  // By the place in the workload. Images have no guard regions, and are left
  // out.
  std::map<int, Buffer> buffers_;
};

}  // namespace clharvest
