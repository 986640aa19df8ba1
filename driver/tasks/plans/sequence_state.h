// What the simulated steps of a sequence have left in its buffers.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "clharvest/v1/launch.pb.h"
#include "clharvest/worker/checker.pb.h"

namespace clharvest {

// In each call, `plan` has the steps up to the one in question.
class SequenceState {
 public:
  // Takes what the checker made of the step.
  void Learn(const v1::LaunchPlan& plan, int step,
             const worker::Planned& checked);

  // Tells a request what the argument at `position` starts with. The argument
  // holds the buffer at `place` from the byte `start` on.
  void Describe(int place, int64_t start, int position,
                worker::PlanRequest& request) const;

  // Returns what the whole sequence writes, if every step's writes are known.
  std::optional<worker::ExpectedOutput> Expected() const;

 private:
  // By the buffer's place in the workload, in the order of writing.
  std::vector<worker::WrittenBytes> written_;
  size_t written_bytes_ = 0;
  std::set<int> unknown_;
};

// Returns the check of a whole plan from those of its steps, which are given in
// order.
v1::LaunchCheck CombineChecks(const v1::LaunchPlan& plan,
                              const std::vector<v1::LaunchCheck>& checks);

}  // namespace clharvest
