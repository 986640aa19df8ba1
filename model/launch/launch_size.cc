#include "model/launch/launch_size.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/strings.h"
#include "model/launch/workload.h"

namespace clharvest {
namespace {

using Shape = google::protobuf::RepeatedField<int64_t>;

constexpr int64_t kDefaultGroupSize = 128;
// Far beyond any device, and small enough that byte counts cannot overflow.
constexpr int64_t kMaxWorkItems = int64_t{1} << 40;

// The sweep of Cummins et al., CGO 2017.
std::vector<v1::DynamicParams> Cgo17Sizes() {
  std::vector<v1::DynamicParams> sizes;
  for (int64_t global = 64; global <= 4194304; global *= 2) {
    if (global == 32768) continue;
    v1::DynamicParams& size = sizes.emplace_back();
    size.set_global_size(global);
    size.set_local_size(std::min<int64_t>(global, 256));
  }
  return sizes;
}

int64_t LargestDivisor(int64_t number, int64_t at_most) {
  while (number % at_most != 0) --at_most;
  return at_most;
}

// The number of work-items that a total, a shape or both stand for.
StatusOr<int64_t> Total(int64_t total, const Shape& shape,
                        std::string_view which) {
  if (shape.size() > 3) {
    return InvalidArgument("the {} size has more than three dimensions", which);
  }
  const std::optional<int64_t> product =
      CheckedVolume(shape.empty() ? Shape(&total, &total + 1) : shape);
  if (!product)
    return InvalidArgument("the {} size must be from 1 to 2^40", which);
  if (total != 0 && total != *product) {
    return InvalidArgument("the {} size {} does not match its shape {}", which,
                           total, ShapeName(shape));
  }
  return *product;
}

// Its global size is 0 until one has been found.
StatusOr<v1::DynamicParams> CanonicalAutomaticSize(v1::DynamicParams size) {
  if (!size.global_shape().empty() || size.local_shape_size() > 1)
    return InvalidArgument(
        "an automatic size takes no shape, but only a number of work-items in "
        "a group");
  if (size.local_size() == 0 && size.local_shape().empty())
    size.set_local_size(kDefaultGroupSize);
  ASSIGN_OR_RETURN(const int64_t local,
                   Total(size.local_size(), size.local_shape(), "local"));
  if (size.global_size() != 0)
    RETURN_IF_ERROR(Total(size.global_size(), {}, "global").status());
  size.set_local_size(local);
  size.clear_local_shape();
  return size;
}

}  // namespace

StatusOr<std::vector<v1::DynamicParams>> ParseSizes(std::string_view text) {
  const std::string lower = Lowercase(Trim(text));
  if (lower == "cgo17") return Cgo17Sizes();
  const Status malformed = InvalidArgument(
      "'{}' is not a size such as 1024, 1024/128, 64x64/8x8, auto or cgo17",
      text);
  const std::vector<std::string_view> halves = Split(lower, '/');
  if (halves.size() > 2) return malformed;
  v1::DynamicParams size;
  size.set_automatic(Trim(halves[0]) == "auto");
  for (size_t i = size.automatic() ? 1 : 0; i < halves.size(); ++i) {
    for (const std::string_view part : Split(halves[i], 'x')) {
      const std::optional<int64_t> extent = ParseWholeNumber(Trim(part));
      if (!extent) return malformed;
      (i == 0 ? size.mutable_global_shape() : size.mutable_local_shape())
          ->Add(*extent);
    }
  }
  const StatusOr<v1::DynamicParams> canonical = CanonicalSize(size);
  if (!canonical.ok()) {
    return Annotate(canonical.status(), fmt::format("size '{}'", text));
  }
  return std::vector{*canonical};
}

StatusOr<v1::DynamicParams> CanonicalSize(v1::DynamicParams size) {
  if (size.automatic()) return CanonicalAutomaticSize(std::move(size));
  ASSIGN_OR_RETURN(const int64_t global,
                   Total(size.global_size(), size.global_shape(), "global"));
  if (size.global_shape().empty()) size.add_global_shape(global);
  if (size.local_size() == 0 && size.local_shape().empty()) {
    int64_t room = kDefaultGroupSize;
    for (const int64_t extent : size.global_shape()) {
      size.add_local_shape(LargestDivisor(extent, room));
      room /= *size.local_shape().rbegin();
    }
  }
  ASSIGN_OR_RETURN(const int64_t local,
                   Total(size.local_size(), size.local_shape(), "local"));
  if (size.local_shape().empty()) size.add_local_shape(local);
  if (size.global_shape_size() != size.local_shape_size()) {
    return InvalidArgument(
        "the global size {} and the local size {} differ in dimensions",
        ShapeName(size.global_shape()), ShapeName(size.local_shape()));
  }
  size.set_global_size(global);
  size.set_local_size(local);
  if (size.global_shape_size() == 1) {
    size.clear_global_shape();
    size.clear_local_shape();
  }
  return size;
}

std::string SizeName(const v1::DynamicParams& size) {
  if (size.automatic()) {
    return size.local_size() == kDefaultGroupSize
               ? "auto"
               : fmt::format("auto/{}", size.local_size());
  }
  if (size.global_shape().empty()) {
    return fmt::format("{}/{}", size.global_size(), size.local_size());
  }
  return ShapeName(size.global_shape()) + "/" + ShapeName(size.local_shape());
}

std::optional<int64_t> CheckedVolume(const Shape& shape) {
  int64_t product = 1;
  for (const int64_t extent : shape) {
    if (extent < 1 || extent > kMaxWorkItems / product) return std::nullopt;
    product *= extent;
  }
  return product;
}

int64_t ShapeVolume(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1},
                         std::multiplies());
}

std::string ShapeName(const Shape& shape) {
  return fmt::format("{}", fmt::join(shape, "x"));
}

std::string SizeThatRan(const v1::Result& result) {
  const std::string& asked = result.requested_size();
  if (!result.has_gsize() || result.driver() == v1::Result::CAPTURE)
    return asked;
  if (result.has_plan() && result.step() < StepCount(result.plan())) {
    const v1::LaunchPlan& step = StepOf(result.plan(), result.step());
    if (step.runtime_picks_group()) return ShapeName(step.global_shape());
    if (!result.plan().steps().empty())
      return ShapeName(step.global_shape()) + "/" +
             ShapeName(step.local_shape());
  }
  return asked.empty() || asked.starts_with("auto")
             ? fmt::format("{}/{}", result.gsize(), result.wgsize())
             : asked;
}

}  // namespace clharvest
