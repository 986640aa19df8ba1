// Generates the input bytes that a plan's fills describe. They are the same on
// every machine, and stored plans rely on that: to change them, add a new
// pattern of Fill.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "clharvest/v1/launch.pb.h"
#include "model/launch/launch_data.h"
#include "model/launch/scalar_type.h"

namespace clharvest {

// A plan has two sets of inputs: ArgumentPlan.fills and
// ArgumentPlan.other_fills.
enum class InputSet { kMain, kOther };

using Fills = google::protobuf::RepeatedPtrField<v1::Fill>;

// Returns the type of what the buffer holds. That is the parameter's, unless
// the plan says which numbers lie behind a pointer to bytes.
v1::Argument ContentType(const v1::ArgumentPlan& argument);

// Makes any part of one argument's content. `plan` and `files` must outlive it.
// Write() throws if it needs a large data file that `files` lacks.
class BufferContent {
 public:
  BufferContent(const v1::LaunchPlan& plan, int index, InputSet set,
                const DataFiles* files = nullptr);
  // Takes an argument of a workload, and the workload's seed.
  BufferContent(const v1::ArgumentPlan& argument, int64_t seed, InputSet set,
                const DataFiles* files = nullptr);

  int64_t element_bytes() const { return element_bytes_; }

  // Fills `out` with whole elements, from number `first` on. Padding is zero,
  // unless a data file gives it.
  void Write(int64_t first, std::span<char> out) const;

  // Gives the padding of whole elements, to which a device may write anything,
  // what it has in `original`, or zeros if that is empty.
  void ResetPadding(std::string_view original, std::span<char> elements) const;

 private:
  struct Part {
    v1::Field field;
    const v1::Fill* fill;
    uint64_t stream;
    std::vector<uint64_t> listed;  // The bits of Fill.values or Fill.one_of.
  };
  struct Gap {
    int64_t offset;
    int64_t bytes;
  };

  BufferContent(const v1::ArgumentPlan& argument, uint64_t seed, int position,
                InputSet set, const DataFiles* files);

  void WritePart(const Part& part, int64_t first, std::span<char> out) const;

  int64_t element_bytes_;
  const DataFiles* files_;
  std::vector<Part> parts_;
  std::vector<Gap> gaps_;
};

// Returns the whole content of the buffer, or the value, of argument `index`.
std::string ArgumentBytes(const v1::LaunchPlan& plan, int index,
                          InputSet set = InputSet::kMain);

// Does the same for an argument of a workload, given the workload's seed.
std::string ArgumentBytes(const v1::ArgumentPlan& argument, int64_t seed,
                          InputSet set, const DataFiles* files = nullptr);

// Returns the number of the random stream that argument `index` draws from.
int StreamOf(const v1::LaunchPlan& plan, int index);

// Whether its content follows the seed.
bool IsRandom(const v1::Fill& fill);

// Returns the fill that applies to the named field, or null.
const v1::Fill* FillFor(const Fills& fills, std::string_view field);

// Returns one lane's bits in the low bytes, or nothing if `type` cannot hold
// the number.
std::optional<uint64_t> ParseLane(v1::ScalarType type, std::string_view number);

// Returns the number in the lane that starts at `bytes`.
double ReadLane(v1::ScalarType type, const char* bytes);

// Stores a number that `type` can hold. A float is rounded to the nearest.
void WriteLane(v1::ScalarType type, double value, char* bytes);

// Returns a lane's number in decimal, with enough digits to tell it from any
// other.
std::string LaneText(v1::ScalarType type, const char* bytes);

// Returns draw `number` of SplitMix64 (Steele, Lea and Flood, 2014), counted
// from 0.
inline uint64_t RandomDraw(uint64_t stream, uint64_t number) {
  uint64_t bits = stream + (number + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

}  // namespace clharvest
