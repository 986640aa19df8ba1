// Launch sizes, as people write them and in the one form that identifies them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "clharvest/v1/result.pb.h"

namespace clharvest {

inline constexpr int64_t kDefaultGlobalSize = 1024;

// Reads "1024/128", "1024", "64x64/8x8" or "cgo17" into canonical sizes.
StatusOr<std::vector<v1::DynamicParams>> ParseSizes(std::string_view text);

// Fills in the defaults, so that both totals are set and the shapes are both
// set or both empty. Whether a size can be launched is for the driver to say.
StatusOr<v1::DynamicParams> CanonicalSize(v1::DynamicParams size);

// Returns "1024/128" or "64x64/8x8". `size` must be canonical.
std::string SizeName(const v1::DynamicParams& size);

// Returns text such as "64x64".
std::string ShapeName(const google::protobuf::RepeatedField<int64_t>& shape);

// Returns the product of a shape's extents, or nothing unless each extent and
// the product are from 1 to 2^40.
std::optional<int64_t> CheckedVolume(
    const google::protobuf::RepeatedField<int64_t>& shape);

// Returns the product of the extents of a shape that CheckedVolume() accepts.
int64_t ShapeVolume(const google::protobuf::RepeatedField<int64_t>& shape);

// Returns the size to show for a result: the one that was asked for, unless
// that was automatic or is not known, or the step had another. It has no group
// if the runtime picked that.
std::string SizeThatRan(const v1::Result& result);

}  // namespace clharvest
