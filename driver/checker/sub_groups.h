// The sub-group functions, which Oclgrind lacks.
//
// Oclgrind runs a work-item until it ends or meets a barrier. When the first of
// a sub-group calls one of these functions, this class runs the others on until
// they reach it too, and then gives each its result. Other sub-groups need not
// take part, as they would have to in a barrier.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "driver/checker/oclgrind.h"
#include "driver/planner/shape.h"

namespace clharvest {

class SubGroups {
 public:
  // Each `size` work-items of a group, in the order of their linear ids, are
  // one sub-group.
  SubGroups(int64_t size, const Point& group) : size_(size), group_(group) {}

  // The built-ins that Call() supplies.
  static std::vector<std::string> Names();

  // What became of one call. Of a sub-group's calls of one function, only the
  // first has any of these set.
  struct Outcome {
    // The whole sub-group should have reached it, and has not.
    bool diverged = false;
    // Some work-item has got the value of one that is absent.
    bool is_undefined = false;
    // If it was a barrier, its flags.
    uint64_t fences = 0;
  };

  // Does the item's present instruction, which calls one of those.
  Outcome Call(oclgrind::KernelInvocation& invocation, oclgrind::WorkItem& item,
               oclgrind::TypedValue& result);

  int64_t size() const { return size_; }

 private:
  // For each place in the sub-group, the work-item if it is at the call.
  using Members = std::vector<oclgrind::WorkItem*>;

  int64_t LinearId(const oclgrind::WorkItem& item) const;
  int64_t Answer(std::string_view query, int64_t id) const;
  Members Gather(oclgrind::KernelInvocation& invocation,
                 oclgrind::WorkItem& first, bool& has_strays);

  const int64_t size_;
  const Point group_;
  // The results of the present call, for the members that have yet to make it.
  std::map<const oclgrind::WorkItem*, std::string> results_;
};

}  // namespace clharvest
