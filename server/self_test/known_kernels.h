// The kernels of the self-test. Each is `kernel void test(global uint* a)`, and
// runs under cldrive's input rule, so that it needs no planner.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "clharvest/v1/result.pb.h"

namespace clharvest {

inline constexpr int64_t kKnownItems = 1024;
inline constexpr int64_t kKnownGroupItems = 64;

struct KnownKernel {
  std::string subject;
  // Its statements, which may use `size_t i`, the global id.
  std::string body;
  v1::Outcome outcome = v1::PASS;
  // If it is not null, it does to the buffer what the kernel should.
  void (*compute)(std::span<uint32_t> a) = nullptr;

  std::string Source() const;
};

// The first is a plain one that passes.
std::vector<KnownKernel> KnownKernels();

// It runs for a minute or more, but ends by itself.
KnownKernel LongKernel();

}  // namespace clharvest
