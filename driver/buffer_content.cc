#include "driver/buffer_content.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace clharvest {
namespace {

static_assert(std::endian::native == std::endian::little);

// One step of SplitMix64 (Steele, Lea and Flood, 2014).
uint64_t NextRandom(uint64_t& state) {
  uint64_t bits = state += 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

// As many bits as rand() gives, or as leave the type non-negative and exact.
int RandomBits(v1::ScalarType type) {
  switch (type) {
    case v1::SCALAR_TYPE_BOOL:
      return 1;
    case v1::SCALAR_TYPE_CHAR:
      return 7;
    case v1::SCALAR_TYPE_UCHAR:
      return 8;
    case v1::SCALAR_TYPE_HALF:
      return 11;
    case v1::SCALAR_TYPE_SHORT:
      return 15;
    case v1::SCALAR_TYPE_USHORT:
      return 16;
    default:
      return 31;
  }
}

// binary16, rounded to nearest even.
uint64_t HalfBits(int64_t value) {
  if (value == 0) return 0;
  constexpr int64_t kInfinity = 0x7C00;
  int exponent = 0;
  const double fraction =
      std::frexp(std::abs(static_cast<double>(value)), &exponent);
  // The significand's leading one carries into the exponent field.
  const int64_t bits =
      (int64_t{exponent + 13} << 10) + std::llrint(fraction * 2048);
  return static_cast<uint64_t>(std::min(bits, kInfinity)) |
         (value < 0 ? 0x8000 : 0);
}

// `value` converted to `type`, in the low bytes.
uint64_t LaneBits(v1::ScalarType type, int64_t value) {
  switch (type) {
    case v1::SCALAR_TYPE_BOOL:
      return value != 0 ? 1 : 0;
    case v1::SCALAR_TYPE_HALF:
      return HalfBits(value);
    case v1::SCALAR_TYPE_FLOAT:
      return std::bit_cast<uint32_t>(static_cast<float>(value));
    case v1::SCALAR_TYPE_DOUBLE:
      return std::bit_cast<uint64_t>(static_cast<double>(value));
    default:
      return static_cast<uint64_t>(value);
  }
}

template <typename NextValue>
std::string Elements(VectorType type, int64_t count, NextValue next) {
  const int64_t lane_bytes = ScalarBytes(type.scalar);
  const int64_t element_bytes = ElementBytes(type);
  std::string bytes(static_cast<size_t>(count * element_bytes), '\0');
  for (int64_t element = 0; element < count; ++element) {
    for (int lane = 0; lane < type.lanes; ++lane) {
      const uint64_t bits = LaneBits(type.scalar, next());
      std::memcpy(bytes.data() + element * element_bytes + lane * lane_bytes,
                  &bits, static_cast<size_t>(lane_bytes));
    }
  }
  return bytes;
}

}  // namespace

std::string ArgumentBytes(const v1::LaunchPlan& plan, int index) {
  const v1::ArgumentPlan& argument = plan.arguments(index);
  const VectorType type = TypeOf(argument.argument());
  if (argument.has_integer_value()) {
    return Elements(type, 1, [&] { return argument.integer_value(); });
  }
  if (argument.fill() == v1::ArgumentPlan::ONES) {
    return Elements(type, argument.elements(), [] { return int64_t{1}; });
  }
  // Argument i has its own stream, seeded by draw i of the plan's.
  auto seeds = static_cast<uint64_t>(plan.seed());
  uint64_t state = 0;
  for (int i = 0; i <= index; ++i) state = NextRandom(seeds);
  const int shift = 64 - RandomBits(type.scalar);
  return Elements(type, argument.elements(), [&] {
    return static_cast<int64_t>(NextRandom(state) >> shift);
  });
}

void ClearPadding(VectorType type, std::string& buffer) {
  if (type.lanes != 3) return;
  const auto lane_bytes = static_cast<size_t>(ScalarBytes(type.scalar));
  for (size_t at = 3 * lane_bytes; at < buffer.size(); at += 4 * lane_bytes) {
    std::memset(&buffer[at], 0, lane_bytes);
  }
}

}  // namespace clharvest
