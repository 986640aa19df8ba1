// The search for a global size that fills some devices. It runs nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "clharvest/worker/task.pb.h"

namespace clharvest {

// The size doubles until the kernel's median time is far above the launch floor
// on every device that can time it at all. It stops short where the next size
// fails on one of them, or would be too slow.
class SizeSearch {
 public:
  // No run, with its transfers, should take longer than `longest_run_ns`.
  SizeSearch(int64_t group_size, double longest_run_ns);

  // The size to try next, or the one that was found.
  int64_t size() const { return size_; }
  bool is_over() const { return is_over_; }

  // Takes what each device made of size(). An entry is empty where the launch
  // was not timed. The devices must always come in one order.
  void Learn(const std::vector<std::optional<worker::Measured>>& by_device);

 private:
  double longest_run_ns_;
  int64_t size_;
  // The largest size that has worked, and the least that has not.
  int64_t good_ = 0;
  int64_t bad_ = int64_t{1} << 32;
  // Whether each device timed the first size.
  std::vector<bool> counts_;
  bool is_over_ = false;
};

}  // namespace clharvest
