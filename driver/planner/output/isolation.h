// A simulated sample says what a device should write only where the work-items
// outside the sample have no hand in it. This proves that from the formulas.
#pragma once

#include <cstdint>

#include "clharvest/v1/launch.pb.h"
#include "driver/planner/kernel_facts.h"

namespace clharvest {

// For one launch. The arguments must outlive it.
class Isolation {
 public:
  Isolation(const KernelFacts& facts, const v1::LaunchPlan& plan);

  // Returns whether only one unit can write this byte, and no other unit can
  // write what that one reads. A unit is as in Trial. The answer is false where
  // the formulas are too coarse to tell, and once a bound on the work is
  // passed.
  bool Holds(int argument, int64_t offset);

 private:
  // Returns the bytes that the site may access, from the first to the last.
  Interval Reach(const Site& site, const Box& box);

  // Adds the units in the box that may write any of the bytes, until there are
  // two.
  void FindWriters(int argument, Interval bytes, const Box& box,
                   std::vector<Box>& writers);

  const KernelFacts& facts_;
  const v1::LaunchPlan& plan_;
  Bindings bindings_;
  Point unit_;
  int64_t evaluations_ = 0;
};

}  // namespace clharvest
