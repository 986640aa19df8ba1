#include "server/self_test/known_kernels.h"

#include <algorithm>
#include <numeric>

namespace clharvest {
namespace {

void Mix(std::span<uint32_t> a) {
  uint32_t i = 0;
  for (uint32_t& value : a) value = value * 3 + (i++ ^ value >> 5);
}

void HalveAsFloat(std::span<uint32_t> a) {
  for (uint32_t& value : a) value = (value & 0xFFFF) / 2;
}

void SumEachGroup(std::span<uint32_t> a) {
  for (; !a.empty(); a = a.subspan(kKnownGroupItems)) {
    const std::span<uint32_t> group = a.first(kKnownGroupItems);
    std::ranges::fill(group, std::accumulate(group.begin(), group.end(), 0U));
  }
}

void SumIntoFirst(std::span<uint32_t> a) {
  a[0] = std::accumulate(a.begin(), a.end(), 0U);
}

}  // namespace

std::string KnownKernel::Source() const {
  return "kernel void test(global uint* a) {\n  size_t i = "
         "get_global_id(0);\n" +
         body + "\n}\n";
}

std::vector<KnownKernel> KnownKernels() {
  return {
      {"integers", "a[i] = a[i] * 3 + (i ^ a[i] >> 5);", v1::PASS, Mix},
      {"floats", "a[i] = floor((a[i] & 0xFFFF) * 0.5f);", v1::PASS,
       HalveAsFloat},
      {"local memory", R"cl(
  local uint sums[64];
  size_t own = get_local_id(0);
  sums[own] = a[i];
  for (uint reach = 32; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own < reach) sums[own] += sums[own + reach];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  a[i] = sums[0];)cl",
       v1::PASS, SumEachGroup},
      {"atomics", "if (i > 0) atomic_add(a, a[i]);", v1::PASS, SumIntoFirst},
      {"no output", "", v1::NO_OUTPUT},
      {"fixed output", "a[i] = 7;", v1::INPUT_INSENSITIVE},
      // It stays within the guard region, so it harms no device.
      {"overrun", "a[i + 1] = i;", v1::OUT_OF_BOUNDS},
      {"invalid source", "a[i] = undeclared;",
       v1::PROGRAM_COMPILATION_FAILURE}};
}

KnownKernel LongKernel() {
  return {"timeout", R"cl(
  uint x = a[i];
  for (ulong k = 0; k < 1UL << 33; ++k) x = (x ^ x >> 7) * 1664525 + k;
  a[i] = x;)cl",
          v1::DRIVER_TIMEOUT};
}

}  // namespace clharvest
