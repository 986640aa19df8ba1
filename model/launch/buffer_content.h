// The bytes that a plan stands for. They are the same on every machine, and
// stored plans rely on that: a change here needs a new pattern of Fill.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "clharvest/v1/launch.pb.h"
#include "model/launch/scalar_type.h"

namespace clharvest {

// A plan has two: ArgumentPlan.fills and ArgumentPlan.other_fills.
enum class InputSet { kMain, kOther };

using Fills = google::protobuf::RepeatedPtrField<v1::Fill>;

// Makes any part of one argument's content. `plan` must outlive it.
class BufferContent {
 public:
  BufferContent(const v1::LaunchPlan& plan, int index, InputSet set);
  // For an argument of a workload that has this seed.
  BufferContent(const v1::ArgumentPlan& argument, int64_t seed, InputSet set);

  int64_t element_bytes() const { return element_bytes_; }

  // Fills `out` with whole elements, from number `first` on. Padding is zero.
  void Write(int64_t first, std::span<char> out) const;

  // Zeroes the padding of whole elements, to which a device may write anything.
  void ClearPadding(std::span<char> elements) const;

 private:
  struct Part {
    v1::Field field;
    const v1::Fill* fill;
    uint64_t stream;
    std::vector<uint64_t> listed;  // The bits of Fill.values.
  };
  struct Gap {
    int64_t offset;
    int64_t bytes;
  };

  BufferContent(const v1::ArgumentPlan& argument, uint64_t seed, int position,
                InputSet set);

  void WritePart(const Part& part, int64_t first, std::span<char> out) const;

  int64_t element_bytes_;
  std::vector<Part> parts_;
  std::vector<Gap> gaps_;
};

// The whole content of the buffer, or the value, of argument `index`.
std::string ArgumentBytes(const v1::LaunchPlan& plan, int index,
                          InputSet set = InputSet::kMain);

// The same for an argument of a workload that has this seed.
std::string ArgumentBytes(const v1::ArgumentPlan& argument, int64_t seed,
                          InputSet set);

// The number of the stream that argument `index` draws from.
int StreamOf(const v1::LaunchPlan& plan, int index);

// The one of `fills` that is for the field of this name, or null.
const v1::Fill* FillFor(const Fills& fills, std::string_view field);

// One lane's bits, in the low bytes. Nothing if `type` cannot hold the number.
std::optional<uint64_t> ParseLane(v1::ScalarType type, std::string_view number);

// The number in the lane that starts at `bytes`.
double ReadLane(v1::ScalarType type, const char* bytes);

// Draw `number` of SplitMix64 (Steele, Lea and Flood, 2014), counted from 0.
inline uint64_t RandomDraw(uint64_t stream, uint64_t number) {
  uint64_t bits = stream + (number + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

}  // namespace clharvest
