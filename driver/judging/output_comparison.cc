#include "driver/judging/output_comparison.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/strings.h"
#include "model/launch/buffer_content.h"
#include "model/launch/launch_plan.h"
#include "model/launch/scalar_type.h"
#include "model/launch/workload.h"

namespace clharvest {
namespace {

double DefaultRtol(v1::ScalarType type) {
  if (type == v1::SCALAR_TYPE_HALF) return 1e-2;
  return type == v1::SCALAR_TYPE_FLOAT ? 1e-4 : 1e-9;
}

// Exact for integers, which a double may not be.
long double LaneValue(v1::ScalarType type, const char* bytes) {
  if (IsFloat(type) || ScalarBytes(type) < 8) return ReadLane(type, bytes);
  uint64_t bits = 0;
  std::memcpy(&bits, bytes, sizeof bits);
  return type == v1::SCALAR_TYPE_LONG
             ? static_cast<long double>(static_cast<int64_t>(bits))
             : static_cast<long double>(bits);
}

class BufferComparison {
 public:
  BufferComparison(const worker::Workload::Buffer& buffer,
                   std::string_view input, std::string_view expected,
                   std::string_view actual)
      : argument_(buffer.content().argument()),
        name_(buffer.name()),
        element_bytes_(static_cast<size_t>(ElementBytes(argument_))),
        input_(input),
        expected_(expected),
        actual_(actual),
        untouched_(input == expected) {}

  void AddTo(OutputComparison& comparison, const v1::Tolerance& tolerance) {
    for (const v1::Field& field : FieldsOf(argument_)) {
      const v1::ScalarType type = field.scalar_type();
      const bool exact = untouched_ || !IsFloat(type);
      const double rtol = exact                  ? 0
                          : tolerance.has_rtol() ? tolerance.rtol()
                                                 : DefaultRtol(type);
      const double atol = exact                  ? 0
                          : tolerance.has_atol() ? tolerance.atol()
                                                 : rtol * Scale(field);
      ForEachChange(field, actual_, [&](size_t at, int64_t lane) {
        const long double wanted = LaneValue(type, &expected_[at]);
        const long double found = LaneValue(type, &actual_[at]);
        if (std::isnan(wanted) && std::isnan(found)) return;
        const bool finite = std::isfinite(wanted) && std::isfinite(found);
        const double error = finite
                                 ? static_cast<double>(std::abs(found - wanted))
                                 : std::numeric_limits<double>::infinity();
        comparison.worst_error = std::max(comparison.worst_error, error);
        if (!finite || error > atol + rtol * std::abs(wanted))
          Note(field, at, lane, comparison);
      });
    }
  }

  void AddTo(Written& written) const {
    for (const v1::Field& field : FieldsOf(argument_)) {
      ForEachChange(field, input_, [&](size_t at, int64_t /*lane*/) {
        ++(std::isfinite(ReadLane(field.scalar_type(), &expected_[at]))
               ? written.finite
               : written.not_finite);
      });
    }
  }

 private:
  // Visits the lanes in which `other` is not as expected.
  template <typename Visit>
  void ForEachChange(const v1::Field& field, std::string_view other,
                     const Visit& visit) const {
    const auto bytes = static_cast<size_t>(ScalarBytes(field.scalar_type()));
    for (auto start = static_cast<size_t>(field.offset());
         start < expected_.size(); start += element_bytes_) {
      size_t at = start;
      for (int64_t lane = 0; lane < field.lanes(); ++lane, at += bytes) {
        if (std::memcmp(&expected_[at], &other[at], bytes) != 0)
          visit(at, lane);
      }
    }
  }

  // What was not written says nothing of the output's size, and the lowest
  // decile keeps large values from excusing the small.
  double Scale(const v1::Field& field) const {
    std::vector<double> sizes;
    ForEachChange(field, input_, [&](size_t at, int64_t /*lane*/) {
      const double size =
          std::abs(ReadLane(field.scalar_type(), &expected_[at]));
      if (std::isfinite(size) && size > 0) sizes.push_back(size);
    });
    if (sizes.empty()) return 0;
    const auto decile = sizes.begin() + (std::ssize(sizes) - 1) / 10;
    std::ranges::nth_element(sizes, decile);
    return *decile;
  }

  void Note(const v1::Field& field, size_t at, int64_t lane,
            OutputComparison& comparison) {
    if (!comparison.difference || at < first_at_) {
      first_at_ = at;
      comparison.difference =
          Difference{name_,
                     static_cast<int64_t>(at / element_bytes_),
                     LaneName(field, lane),
                     LaneText(field.scalar_type(), &expected_[at]),
                     LaneText(field.scalar_type(), &actual_[at]),
                     untouched_,
                     comparison.difference ? comparison.difference->lanes : 0};
    }
    ++comparison.difference->lanes;
  }

  const v1::Argument& argument_;
  const std::string& name_;
  size_t element_bytes_;
  std::string_view input_;
  std::string_view expected_;
  std::string_view actual_;
  bool untouched_;
  // 0 unless the first difference lies in this buffer.
  size_t first_at_ = 0;
};

}  // namespace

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
  BufferComparison(buffer, input, expected, actual)
      .AddTo(comparison, tolerance);
}

OutputComparison CompareOutputs(const v1::LaunchPlan& plan,
                                const DataFiles& files,
                                const LaunchOutput& expected,
                                const LaunchOutput& actual,
                                const v1::Tolerance& tolerance,
                                const std::vector<int>& positions) {
  OutputComparison comparison;
  const worker::Workload workload = WorkloadOf(plan);
  for (size_t i = 0; i < expected.size(); ++i) {
    const worker::Workload::Buffer& buffer =
        workload.buffers().at(static_cast<int>(i));
    if (expected[i] == actual.at(i) ||
        (!positions.empty() &&
         std::ranges::count(positions, buffer.position()) == 0))
      continue;
    CompareBuffer(
        buffer,
        ArgumentBytes(buffer.content(), plan.seed(), InputSet::kMain, &files),
        expected[i], actual[i], tolerance, comparison);
  }
  return comparison;
}

Written CountWritten(const v1::LaunchPlan& plan, const DataFiles& files,
                     const LaunchOutput& output,
                     const std::vector<int>& positions) {
  Written written;
  const worker::Workload workload = WorkloadOf(plan);
  for (size_t i = 0; i < output.size(); ++i) {
    const worker::Workload::Buffer& buffer =
        workload.buffers().at(static_cast<int>(i));
    if (std::ranges::count(positions, buffer.position()) == 0) continue;
    const std::string input =
        ArgumentBytes(buffer.content(), plan.seed(), InputSet::kMain, &files);
    BufferComparison(buffer, input, output[i], output[i]).AddTo(written);
  }
  return written;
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
