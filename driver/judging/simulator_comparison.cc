#include "driver/judging/simulator_comparison.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "base/strings.h"
#include "driver/judging/output_comparison.h"
#include "model/launch/buffer_content.h"
#include "model/launch/scalar_type.h"

namespace clharvest {
namespace {

// More than this many lanes are only counted.
constexpr int kMostDifferingLanes = 1 << 18;

// Whether two floats are within about eight units in the last place, which any
// built-in function may be off by. All NaNs are alike, and so are the numbers
// that a device may flush to zero.
bool DifferSlightly(v1::ScalarType type, double a, double b) {
  const bool is_half = type == v1::SCALAR_TYPE_HALF;
  const double share = is_half                         ? 0x1p-9
                       : type == v1::SCALAR_TYPE_FLOAT ? 0x1p-20
                                                       : 0x1p-49;
  const double tiny = is_half                         ? 0x1p-14
                      : type == v1::SCALAR_TYPE_FLOAT ? double{FLT_MIN}
                                                      : DBL_MIN;
  if (!std::isfinite(a) || !std::isfinite(b))
    return std::isnan(a) && std::isnan(b);
  return std::abs(a - b) <= share * std::abs(a) + tiny;
}

// `wanted` and `found` are whole elements, from the byte `start` of the buffer.
void CompareElements(int argument, const v1::Argument& type, int64_t start,
                     std::string_view wanted, std::string_view found,
                     worker::Differences& differences) {
  if (wanted == found) return;
  const auto element_bytes = static_cast<size_t>(ElementBytes(type));
  const std::vector<v1::Field> fields = FieldsOf(type);
  for (size_t element = 0; element < wanted.size(); element += element_bytes) {
    for (const v1::Field& field : fields) {
      const v1::ScalarType scalar = field.scalar_type();
      const auto bytes = static_cast<size_t>(ScalarBytes(scalar));
      size_t at = element + static_cast<size_t>(field.offset());
      for (int64_t i = 0; i < field.lanes(); ++i, at += bytes) {
        if (wanted.substr(at, bytes) == found.substr(at, bytes)) continue;
        if (IsFloat(scalar) &&
            DifferSlightly(scalar, ReadLane(scalar, &wanted[at]),
                           ReadLane(scalar, &found[at]))) {
          differences.set_has_slight(true);
          continue;
        }
        differences.set_count(differences.count() + 1);
        if (differences.lanes_size() == kMostDifferingLanes) continue;
        worker::DifferingLane& lane = *differences.add_lanes();
        lane.set_argument(argument);
        lane.set_offset(start + static_cast<int64_t>(at));
        lane.set_type(scalar);
        lane.set_expected(std::string(wanted.substr(at, bytes)));
        lane.set_actual(std::string(found.substr(at, bytes)));
      }
    }
  }
}

}  // namespace

void AddDifferences(const worker::ExpectedOutput& expected, int argument,
                    const v1::Argument& type, std::string_view input,
                    std::string_view output, worker::Differences& differences) {
  const bool is_whole = expected.units().empty();
  const auto element_bytes = static_cast<size_t>(ElementBytes(type));
  std::string whole(is_whole ? input : "");
  for (const worker::WrittenBytes& run : expected.written()) {
    const auto offset = static_cast<size_t>(run.offset());
    const size_t bytes = run.content().size();
    if (run.argument() != argument || offset > output.size() ||
        bytes > output.size() - offset)
      continue;
    if (is_whole) {
      whole.replace(offset, bytes, run.content());
      continue;
    }
    // Work-items outside the sample may have written the rest of these
    // elements.
    const size_t start = offset / element_bytes * element_bytes;
    const size_t end =
        (offset + bytes + element_bytes - 1) / element_bytes * element_bytes;
    const std::string_view found = output.substr(start, end - start);
    CompareElements(
        argument, type, static_cast<int64_t>(start),
        std::string(found).replace(offset - start, bytes, run.content()), found,
        differences);
  }
  if (is_whole) CompareElements(argument, type, 0, whole, output, differences);
}

std::optional<v1::OutputMatch> PlainMatch(
    const worker::ExpectedOutput& expected,
    const worker::Differences& differences) {
  if (differences.count() == 0)
    return differences.has_slight() ? v1::WITHIN_TOLERANCE : v1::IDENTICAL;
  if (expected.is_one_of_many()) return v1::OUTPUT_MATCH_UNSPECIFIED;
  return std::nullopt;
}

std::string DescribeWrongOutput(const v1::LaunchPlan& plan,
                                const worker::SecondOpinion& opinion) {
  const worker::DifferingLane& lane = opinion.first();
  const v1::Argument& argument = plan.arguments(lane.argument()).argument();
  const int64_t in_element = lane.offset() % ElementBytes(argument);
  const std::vector<v1::Field> fields = FieldsOf(argument);
  const v1::Field* field = FieldAt(fields, in_element);
  return fmt::format(
      "{}[{}]{} is {} on the device, and {} in the simulator; {} by more than "
      "rounding explains",
      argument.name().empty() ? std::to_string(lane.argument())
                              : argument.name(),
      lane.offset() / ElementBytes(argument),
      field == nullptr ? ""
                       : LaneName(*field, (in_element - field->offset()) /
                                              ScalarBytes(lane.type())),
      LaneText(lane.type(), lane.actual().data()),
      LaneText(lane.type(), lane.expected().data()),
      Count(opinion.count(), "value differs", "values differ"));
}

}  // namespace clharvest
