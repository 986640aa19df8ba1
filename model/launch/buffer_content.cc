#include "model/launch/buffer_content.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <stdexcept>

namespace clharvest {
namespace {

static_assert(std::endian::native == std::endian::little);

// As many bits as rand() gives, or as leave the type non-negative and exact.
int RandomBits(v1::ScalarType type) {
  if (type == v1::SCALAR_TYPE_HALF) return 11;
  if (ScalarBytes(type) >= 4) return 31;
  return static_cast<int>(
      std::bit_width(static_cast<uint64_t>(HighestOf(type))));
}

// The compiler's binary16. It rounds a double once, to nearest even.
#ifdef __aarch64__
using Binary16 = __fp16;
#else
using Binary16 = _Float16;
#endif

// The bits of `value`, which `type` can hold.
inline uint64_t LaneBits(v1::ScalarType type, double value) {
  switch (type) {
    case v1::SCALAR_TYPE_HALF:
      return std::bit_cast<uint16_t>(static_cast<Binary16>(value));
    case v1::SCALAR_TYPE_FLOAT:
      return std::bit_cast<uint32_t>(static_cast<float>(value));
    case v1::SCALAR_TYPE_DOUBLE:
      return std::bit_cast<uint64_t>(value);
    default:
      return value < 0 ? static_cast<uint64_t>(static_cast<int64_t>(value))
                       : static_cast<uint64_t>(value);
  }
}

// Where `place` goes in a shuffle of the numbers below `count`: a bijection on
// the next power of two, repeated until it lands in range.
uint64_t Shuffled(uint64_t place, uint64_t count, uint64_t key) {
  const auto bits = static_cast<int>(std::bit_width(count - 1));
  const uint64_t mask = (uint64_t{1} << bits) - 1;
  do {
    for (int round = 0; round < 3; ++round) {
      place = (place + std::rotr(key, 21 * round)) * 0xBF58476D1CE4E5B9 & mask;
      place ^= place >> (bits / 2 + 1);
    }
  } while (place >= count);
  return place;
}

// Where the lanes of one field go.
struct Lanes {
  const v1::Field& field;
  int64_t element_bytes;
  int64_t first_element;
  std::span<char> out;

  template <typename Word, typename BitsOf>
  void WriteWords(const BitsOf& bits_of) const {
    const int64_t lanes = field.lanes();
    const bool dense = lanes * int64_t{sizeof(Word)} == element_bytes;
    const int64_t elements = std::ssize(out) / element_bytes;
    const int64_t run = dense ? elements * lanes : lanes;
    auto number = static_cast<uint64_t>(first_element * lanes);
    for (int64_t element = 0; element < (dense ? 1 : elements); ++element) {
      char* to = out.data() + element * element_bytes + field.offset();
      for (int64_t lane = 0; lane < run; ++lane, to += sizeof(Word)) {
        const auto word = static_cast<Word>(bits_of(number++));
        std::memcpy(to, &word, sizeof(Word));
      }
    }
  }

  template <typename BitsOf>
  void Write(const BitsOf& bits_of) const {
    switch (ScalarBytes(field.scalar_type())) {
      case 1:
        return WriteWords<uint8_t>(bits_of);
      case 2:
        return WriteWords<uint16_t>(bits_of);
      case 4:
        return WriteWords<uint32_t>(bits_of);
      default:
        return WriteWords<uint64_t>(bits_of);
    }
  }
};

void WriteUniform(const Lanes& lanes, const v1::Fill::Range& range,
                  uint64_t stream) {
  const v1::ScalarType type = lanes.field.scalar_type();
  const double low = range.low();
  if (IsFloat(type)) {
    const double scale = range.high() * 0x1p-53 - low * 0x1p-53;
    return lanes.Write([=](uint64_t i) {
      const auto draw = static_cast<int64_t>(RandomDraw(stream, i) >> 11);
      return LaneBits(type, low + scale * static_cast<double>(draw));
    });
  }
  const uint64_t least = LaneBits(type, low);
  const auto count = __uint128_t{LaneBits(type, range.high()) - least} + 1;
  lanes.Write([=](uint64_t i) {
    return least + static_cast<uint64_t>(RandomDraw(stream, i) * count >> 64);
  });
}

void WriteData(std::string_view data, size_t from, std::span<char> out) {
  if (data.empty()) throw std::logic_error("a data file is not at hand");
  while (!out.empty()) {
    const size_t copied = data.copy(out.data(), out.size(), from % data.size());
    from += copied;
    out = out.subspan(copied);
  }
}

template <typename Number>
std::optional<Number> ParseWhole(std::string_view text) {
  Number number{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

std::string WholeContent(const v1::ArgumentPlan& argument,
                         const BufferContent& content) {
  const int64_t elements = argument.argument().kind() == v1::Argument::VALUE
                               ? 1
                               : argument.elements();
  std::string bytes(
      static_cast<size_t>(elements * ElementBytes(argument.argument())), '\0');
  content.Write(0, bytes);
  return bytes;
}

}  // namespace

v1::Argument ContentType(const v1::ArgumentPlan& argument) {
  v1::Argument type = argument.argument();
  if (argument.lane_type() != v1::SCALAR_TYPE_UNSPECIFIED)
    type.set_scalar_type(argument.lane_type());
  return type;
}

BufferContent::BufferContent(const v1::LaunchPlan& plan, int index,
                             InputSet set, const DataFiles* files)
    : BufferContent(plan.arguments(index), static_cast<uint64_t>(plan.seed()),
                    StreamOf(plan, index), set, files) {}

BufferContent::BufferContent(const v1::ArgumentPlan& argument, int64_t seed,
                             InputSet set, const DataFiles* files)
    : BufferContent(argument, static_cast<uint64_t>(seed),
                    argument.random_stream(), set, files) {}

BufferContent::BufferContent(const v1::ArgumentPlan& argument, uint64_t seed,
                             int position, InputSet set, const DataFiles* files)
    : element_bytes_(ElementBytes(ContentType(argument))), files_(files) {
  const bool other = set == InputSet::kOther;
  // Each argument has its own stream, and each later field one drawn from it.
  const uint64_t stream =
      RandomDraw(other ? ~seed : seed, static_cast<uint64_t>(position));
  int64_t end = 0;
  for (v1::Field& field : FieldsOf(ContentType(argument))) {
    if (field.offset() > end) gaps_.push_back({end, field.offset() - end});
    end = field.offset() + field.lanes() * ScalarBytes(field.scalar_type());
    const v1::Fill* fill =
        other ? FillFor(argument.other_fills(), field.name()) : nullptr;
    if (fill == nullptr) fill = FillFor(argument.fills(), field.name());
    if (fill == nullptr) fill = &v1::Fill::default_instance();
    std::vector<uint64_t> listed;
    for (const std::string& number :
         (fill->has_one_of() ? fill->one_of() : fill->values()).numbers()) {
      listed.push_back(ParseLane(field.scalar_type(), number).value_or(0));
    }
    if (listed.empty()) listed.push_back(0);
    parts_.push_back(
        {std::move(field), fill,
         parts_.empty() ? stream : RandomDraw(~stream, parts_.size()),
         std::move(listed)});
  }
  if (end < element_bytes_) gaps_.push_back({end, element_bytes_ - end});
}

void BufferContent::Write(int64_t first, std::span<char> out) const {
  // Data is for whole elements, so it lies under the fields that have a fill.
  const auto data = std::ranges::find_if(
      parts_, [](const Part& part) { return part.fill->has_data(); });
  if (data == parts_.end()) {
    ResetPadding({}, out);
  } else {
    WriteData(DataContent(data->fill->data(), files_),
              static_cast<size_t>(first * element_bytes_), out);
  }
  for (const Part& part : parts_) {
    if (!part.fill->has_data()) WritePart(part, first, out);
  }
}

void BufferContent::WritePart(const Part& part, int64_t first,
                              std::span<char> out) const {
  const Lanes lanes{part.field, element_bytes_, first, out};
  const v1::ScalarType type = part.field.scalar_type();
  const v1::Fill& fill = *part.fill;
  const uint64_t stream = part.stream;
  if (fill.has_uniform()) {
    WriteUniform(lanes, fill.uniform(), stream);
  } else if (fill.has_ramp()) {
    const double lowest = LowestOf(type);
    const double highest = HighestOf(type);
    lanes.Write([&](uint64_t i) {
      const double value =
          fill.ramp().start() + static_cast<double>(i) * fill.ramp().step();
      return LaneBits(type, std::clamp(value, lowest, highest));
    });
  } else if (fill.permutation() > 0) {
    const auto count = static_cast<uint64_t>(fill.permutation());
    lanes.Write([=](uint64_t i) {
      return LaneBits(type,
                      static_cast<double>(Shuffled(i % count, count, stream)));
    });
  } else if (fill.like_rand()) {
    const int shift = 64 - RandomBits(type);
    lanes.Write([=](uint64_t i) {
      return LaneBits(type, static_cast<double>(static_cast<int64_t>(
                                RandomDraw(stream, i) >> shift)));
    });
  } else if (fill.has_one_of()) {
    lanes.Write([&](uint64_t i) {
      return part.listed[RandomDraw(stream, i) % part.listed.size()];
    });
  } else if (part.listed.size() == 1) {
    lanes.Write([bits = part.listed[0]](uint64_t /*i*/) { return bits; });
  } else {
    lanes.Write(
        [&](uint64_t i) { return part.listed[i % part.listed.size()]; });
  }
}

void BufferContent::ResetPadding(std::string_view original,
                                 std::span<char> elements) const {
  for (const auto [offset, bytes] : gaps_) {
    for (int64_t at = offset; at < std::ssize(elements); at += element_bytes_) {
      if (original.empty()) {
        std::fill_n(elements.begin() + at, bytes, 0);
      } else {
        std::copy_n(original.begin() + at, bytes, elements.begin() + at);
      }
    }
  }
}

std::string ArgumentBytes(const v1::LaunchPlan& plan, int index, InputSet set) {
  return WholeContent(plan.arguments(index), BufferContent(plan, index, set));
}

std::string ArgumentBytes(const v1::ArgumentPlan& argument, int64_t seed,
                          InputSet set, const DataFiles* files) {
  return WholeContent(argument, BufferContent(argument, seed, set, files));
}

int StreamOf(const v1::LaunchPlan& plan, int index) {
  const v1::ArgumentPlan& argument = plan.arguments(index);
  return argument.has_random_stream() ? argument.random_stream() : index;
}

bool IsRandom(const v1::Fill& fill) {
  return (fill.has_uniform() && fill.uniform().low() < fill.uniform().high()) ||
         fill.has_permutation() || fill.like_rand() ||
         fill.one_of().numbers_size() > 1;
}

const v1::Fill* FillFor(const Fills& fills, std::string_view field) {
  const v1::Fill* general = nullptr;
  for (const v1::Fill& fill : fills) {
    if (fill.field() == field) return &fill;
    if (fill.field().empty()) general = &fill;
  }
  return general;
}

std::optional<uint64_t> ParseLane(v1::ScalarType type,
                                  std::string_view number) {
  // Every bit of a 64-bit integer counts, which a double cannot promise.
  if (type == v1::SCALAR_TYPE_ULONG) {
    if (const auto whole = ParseWhole<uint64_t>(number)) return whole;
  } else if (type == v1::SCALAR_TYPE_LONG) {
    if (const auto whole = ParseWhole<int64_t>(number)) return *whole;
  }
  const std::optional<double> value = ParseWhole<double>(number);
  if (!value) return std::nullopt;
  const bool fits =
      IsFloat(type)
          // What rounds to the greatest finite value is in range.
          ? !std::isfinite(*value) ||
                std::abs(*value) * (1 - 0x1p-25) <= HighestOf(type)
          : *value >= LowestOf(type) && *value <= HighestOf(type) &&
                *value == std::trunc(*value) && std::abs(*value) <= 0x1p53;
  if (!fits) return std::nullopt;
  return LaneBits(type,
                  std::isfinite(*value)
                      ? std::clamp(*value, LowestOf(type), HighestOf(type))
                      : *value);
}

std::string LaneText(v1::ScalarType type, const char* bytes) {
  if (type == v1::SCALAR_TYPE_LONG || type == v1::SCALAR_TYPE_ULONG) {
    uint64_t bits = 0;
    std::memcpy(&bits, bytes, sizeof bits);
    return type == v1::SCALAR_TYPE_LONG
               ? std::to_string(static_cast<int64_t>(bits))
               : std::to_string(bits);
  }
  const double value = ReadLane(type, bytes);
  return !IsFloat(type) ? fmt::format("{:.0f}", value)
         : type == v1::SCALAR_TYPE_DOUBLE
             ? fmt::format("{}", value)
             : fmt::format("{}", static_cast<float>(value));
}

void WriteLane(v1::ScalarType type, double value, char* bytes) {
  const uint64_t bits = LaneBits(type, value);
  std::memcpy(bytes, &bits, static_cast<size_t>(ScalarBytes(type)));
}

double ReadLane(v1::ScalarType type, const char* bytes) {
  const int64_t size = ScalarBytes(type);
  uint64_t bits = 0;
  std::memcpy(&bits, bytes, static_cast<size_t>(size));
  if (type == v1::SCALAR_TYPE_HALF)
    return static_cast<double>(
        std::bit_cast<Binary16>(static_cast<uint16_t>(bits)));
  if (type == v1::SCALAR_TYPE_DOUBLE) return std::bit_cast<double>(bits);
  if (type == v1::SCALAR_TYPE_FLOAT) {
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  }
  if (LowestOf(type) == 0) return static_cast<double>(bits);
  const int64_t spare = 64 - 8 * size;
  return static_cast<double>(static_cast<int64_t>(bits << spare) >> spare);
}

}  // namespace clharvest
