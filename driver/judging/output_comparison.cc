#include "driver/judging/output_comparison.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>

#include "base/strings.h"
#include "model/launch/buffer_content.h"
#include "model/launch/launch_plan.h"
#include "model/launch/scalar_type.h"
#include "model/launch/workload.h"

namespace clharvest {
namespace {

// It is infinite between a number and NaN, and 0 between two NaNs.
double Distance(v1::ScalarType type, const char* first, const char* second) {
  const long double a = LaneValue(type, first);
  const long double b = LaneValue(type, second);
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isfinite(a) && std::isfinite(b)
             ? static_cast<double>(std::abs(a - b))
             : HUGE_VAL;
}

double RtolOf(v1::ScalarType type, const v1::Tolerance& tolerance) {
  if (!IsFloat(type)) return 0;
  return tolerance.has_rtol() ? tolerance.rtol() : DefaultRtol(type);
}

// What rtol allows around the lane.
double RelativeRoom(v1::ScalarType type, const char* lane,
                    const v1::Tolerance& tolerance) {
  const double size = std::abs(ReadLane(type, lane));
  return std::isfinite(size) ? RtolOf(type, tolerance) * size : 0;
}

// A device may flush what is smaller to zero.
double LeastNormal(v1::ScalarType type) {
  if (type == v1::SCALAR_TYPE_HALF) return 0x1p-14;
  return type == v1::SCALAR_TYPE_FLOAT ? double{FLT_MIN} : DBL_MIN;
}

// Walks the lanes of one buffer's content.
class LaneLayout {
 public:
  LaneLayout(const worker::Workload::Buffer& buffer, std::string_view content)
      : content_(content),
        element_bytes_(
            static_cast<size_t>(ElementBytes(ContentType(buffer.content())))),
        fields_(FieldsOf(ContentType(buffer.content()))),
        smallest_(element_bytes_) {
    for (const v1::Field& field : fields_)
      smallest_ = std::min(
          smallest_, static_cast<size_t>(ScalarBytes(field.scalar_type())));
  }

  const std::vector<v1::Field>& fields() const { return fields_; }
  int64_t ElementAt(size_t at) const {
    return static_cast<int64_t>(at / element_bytes_);
  }
  // See LaneErrors::by_lane.
  size_t NumberAt(size_t at) const { return at / smallest_; }
  double ErrorAt(size_t at, const LaneErrors& errors) const {
    return errors.by_lane.empty() ? 0 : errors.by_lane[NumberAt(at)];
  }

  // Visits the offset and the number of each lane of the field that differs in
  // `other`. If that is empty, it visits them all.
  template <typename Visit>
  void ForEachChange(const v1::Field& field, std::string_view other,
                     const Visit& visit) const {
    const auto bytes = static_cast<size_t>(ScalarBytes(field.scalar_type()));
    for (auto start = static_cast<size_t>(field.offset());
         start < content_.size(); start += element_bytes_) {
      size_t at = start;
      for (int64_t lane = 0; lane < field.lanes(); ++lane, at += bytes) {
        if (other.empty() || std::memcmp(&content_[at], &other[at], bytes) != 0)
          visit(at, lane);
      }
    }
  }

  // Returns a quantile of the distinct magnitudes other than 0 among those
  // lanes. A mask or a sentinel counts once, however often it is written.
  double Magnitude(const v1::Field& field, std::string_view other,
                   double quantile) const {
    std::vector<double> sizes;
    ForEachChange(field, other, [&](size_t at, int64_t /*lane*/) {
      const double size =
          std::abs(ReadLane(field.scalar_type(), &content_[at]));
      if (std::isfinite(size) && size > 0) sizes.push_back(size);
    });
    if (sizes.empty()) return 0;
    std::ranges::sort(sizes);
    const auto distinct =
        std::unique(sizes.begin(), sizes.end()) - sizes.begin();
    return sizes[static_cast<size_t>(static_cast<double>(distinct - 1) *
                                     quantile)];
  }

 private:
  std::string_view content_;
  size_t element_bytes_;
  std::vector<v1::Field> fields_;
  size_t smallest_;
};

class BufferComparison {
 public:
  BufferComparison(const worker::Workload::Buffer& buffer,
                   std::string_view expected, std::string_view actual,
                   const v1::Tolerance& tolerance, OutputComparison& comparison)
      : name_(buffer.name()),
        layout_(buffer, expected),
        expected_(expected),
        actual_(actual),
        tolerance_(tolerance),
        comparison_(comparison) {}

  const LaneLayout& layout() const { return layout_; }

  void Add(const v1::Field& field, const LaneErrors& errors) {
    const v1::ScalarType type = field.scalar_type();
    layout_.ForEachChange(field, actual_, [&](size_t at, int64_t lane) {
      const double error = Distance(type, &expected_[at], &actual_[at]);
      comparison_.worst_error = std::max(comparison_.worst_error, error);
      const double relative =
          errors.is_input ? 0 : RelativeRoom(type, &expected_[at], tolerance_);
      if (error <= relative) return;
      comparison_.worst_beyond_rtol =
          std::max(comparison_.worst_beyond_rtol, error);
      if (error > relative + AbsoluteRoom(type, at, errors))
        Note(field, at, lane, errors.is_input);
    });
  }

 private:
  double AbsoluteRoom(v1::ScalarType type, size_t at,
                      const LaneErrors& errors) const {
    if (errors.is_input) return 0;
    const double own = layout_.ErrorAt(at, errors);
    if (!IsFloat(type)) return std::isinf(errors.cap) ? own : 0;
    if (tolerance_.has_atol()) return tolerance_.atol();
    return std::min(std::max(own, errors.floor), errors.cap) +
           LeastNormal(type);
  }

  void Note(const v1::Field& field, size_t at, int64_t lane, bool in_input) {
    std::optional<Difference>& difference = comparison_.difference;
    if (!difference || at < first_at_) {
      first_at_ = at;
      difference = Difference{name_,
                              layout_.ElementAt(at),
                              LaneName(field, lane),
                              LaneText(field.scalar_type(), &expected_[at]),
                              LaneText(field.scalar_type(), &actual_[at]),
                              in_input,
                              difference ? difference->lanes : 0};
    }
    ++difference->lanes;
  }

  const std::string& name_;
  LaneLayout layout_;
  std::string_view expected_;
  std::string_view actual_;
  const v1::Tolerance& tolerance_;
  OutputComparison& comparison_;
  // 0 unless the first difference lies in this buffer.
  size_t first_at_ = 0;
};

}  // namespace

long double LaneValue(v1::ScalarType type, const char* bytes) {
  if (IsFloat(type) || ScalarBytes(type) < 8) return ReadLane(type, bytes);
  uint64_t bits = 0;
  std::memcpy(&bits, bytes, sizeof bits);
  return type == v1::SCALAR_TYPE_LONG
             ? static_cast<long double>(static_cast<int64_t>(bits))
             : static_cast<long double>(bits);
}

double DefaultRtol(v1::ScalarType type) {
  if (type == v1::SCALAR_TYPE_HALF) return 1e-2;
  return type == v1::SCALAR_TYPE_FLOAT ? 1e-4 : 1e-9;
}

std::vector<int> BufferPositions(const v1::LaunchPlan& plan) {
  std::vector<int> positions;
  for (int i = 0; i < plan.arguments_size(); ++i) {
    if (HasOwnBuffer(plan.arguments(i))) positions.push_back(i);
  }
  return positions;
}

Status CheckTolerance(const v1::Tolerance& tolerance) {
  for (const double bound : {tolerance.rtol(), tolerance.atol()}) {
    if (!std::isfinite(bound) || bound < 0)
      return InvalidArgument("rtol and atol must be finite, and not negative");
  }
  return OkStatus();
}

void CompareBuffer(const worker::Workload::Buffer& buffer,
                   std::string_view input, std::string_view expected,
                   std::string_view actual, const v1::Tolerance& tolerance,
                   OutputComparison& comparison) {
  // What was not written says nothing of the output's size, and the lowest
  // decile keeps large values from excusing the small.
  constexpr double kDecile = 0.1;
  BufferComparison lanes(buffer, expected, actual, tolerance, comparison);
  for (const v1::Field& field : lanes.layout().fields()) {
    lanes.Add(field, {.floor = RtolOf(field.scalar_type(), tolerance) *
                               lanes.layout().Magnitude(field, input, kDecile),
                      .is_input = input == expected});
  }
}

void CompareLanes(const worker::Workload::Buffer& buffer,
                  std::string_view expected, std::string_view actual,
                  const v1::Tolerance& tolerance, const LaneErrors& errors,
                  OutputComparison& comparison) {
  if (expected == actual) return;
  BufferComparison lanes(buffer, expected, actual, tolerance, comparison);
  for (const v1::Field& field : lanes.layout().fields())
    lanes.Add(field, errors);
}

OutputComparison CompareOutputs(const v1::LaunchPlan& plan,
                                const DataFiles& files,
                                const LaunchOutput& expected,
                                const LaunchOutput& actual,
                                const v1::Tolerance& tolerance) {
  OutputComparison comparison;
  const worker::Workload workload = WorkloadOf(plan);
  for (size_t i = 0; i < expected.size(); ++i) {
    const worker::Workload::Buffer& buffer =
        workload.buffers().at(static_cast<int>(i));
    if (expected[i] == actual.at(i)) continue;
    CompareBuffer(
        buffer,
        ArgumentBytes(buffer.content(), plan.seed(), InputSet::kMain, &files),
        expected[i], actual[i], tolerance, comparison);
  }
  return comparison;
}

void WidenErrors(const worker::Workload::Buffer& buffer, std::string_view usual,
                 std::string_view other, double weight, LaneErrors& errors) {
  if (usual == other) return;
  const LaneLayout layout(buffer, usual);
  errors.by_lane.resize(layout.NumberAt(usual.size()) + 1);
  for (const v1::Field& field : layout.fields()) {
    layout.ForEachChange(field, other, [&](size_t at, int64_t /*lane*/) {
      double& error = errors.by_lane[layout.NumberAt(at)];
      error = std::max(error, weight * Distance(field.scalar_type(), &usual[at],
                                                &other[at]));
    });
  }
}

double WorstUncovered(const worker::Workload::Buffer& buffer,
                      std::string_view expected, const v1::Tolerance& tolerance,
                      const LaneErrors& wide, const LaneErrors& narrow) {
  const LaneLayout layout(buffer, expected);
  double worst = 0;
  for (const v1::Field& field : layout.fields()) {
    if (wide.by_lane.empty() || !IsFloat(field.scalar_type())) continue;
    layout.ForEachChange(field, {}, [&](size_t at, int64_t /*lane*/) {
      const double error = layout.ErrorAt(at, wide);
      if (error > worst && error > layout.ErrorAt(at, narrow) +
                                       RelativeRoom(field.scalar_type(),
                                                    &expected[at], tolerance))
        worst = error;
    });
  }
  return worst;
}

double TypicalTolerance(const worker::Workload::Buffer& buffer,
                        std::string_view content,
                        const v1::Tolerance& tolerance) {
  const LaneLayout layout(buffer, content);
  double typical = 0;
  for (const v1::Field& field : layout.fields()) {
    if (IsFloat(field.scalar_type()))
      typical = std::max(typical, RtolOf(field.scalar_type(), tolerance) *
                                      layout.Magnitude(field, {}, 0.5));
  }
  return typical;
}

void CountWritten(const worker::Workload::Buffer& buffer,
                  std::string_view input, std::string_view output,
                  Written& written) {
  if (input == output) return;
  const LaneLayout layout(buffer, output);
  for (const v1::Field& field : layout.fields()) {
    layout.ForEachChange(field, input, [&](size_t at, int64_t /*lane*/) {
      ++(std::isfinite(ReadLane(field.scalar_type(), &output[at]))
             ? written.finite
             : written.not_finite);
    });
  }
}

std::string DescribeDifference(const Difference& difference,
                               double worst_error) {
  return fmt::format(
      "{}[{}]{} is {}, not {}{}; {}, by at most {:.3g}", difference.argument,
      difference.element, difference.lane, difference.actual,
      difference.expected,
      difference.in_input ? ", in a buffer that should be left alone" : "",
      Count(difference.lanes, "value differs", "values differ"), worst_error);
}

std::string LaneName(const v1::Field& field, int64_t lane) {
  std::string member = field.name().empty() ? "" : "." + field.name();
  if (field.lanes() == 1) return member;
  return member.empty() ? fmt::format(".s{:x}", lane)
                        : fmt::format("{}[{}]", member, lane);
}

}  // namespace clharvest
