// The formats of images. The numbers are OpenCL's, so that code which does not
// include its header can use them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "base/status.h"
#include "clharvest/v1/launch.pb.h"
#include "model/launch/scalar_type.h"

namespace clharvest {

struct PixelFormat {
  // A cl_channel_order and a cl_channel_type.
  uint32_t order = 0;
  uint32_t type = 0;
  // One pixel in memory. A packed pixel is one integer.
  VectorType stored;
};

StatusOr<PixelFormat> ParseImageFormat(const v1::ImageFormat& format);

// The plan's format must be valid. Without one, it is RGBA of 32-bit channels,
// which every device with images supports.
PixelFormat PixelFormatOf(const v1::ArgumentPlan& image);

// Returns nothing unless ParseImageFormat() knows both numbers.
std::optional<v1::ImageFormat> NameImageFormat(uint32_t order, uint32_t type);

// Gives an image parameter the type of the pixels that `given` asks for, or
// else RGBA pixels of `otherwise`. Any format in `given` must be valid.
void SetPixelType(const v1::ArgumentSpec& given, v1::ScalarType otherwise,
                  v1::Argument& image);

// Sets the dimensions and the form of an image whose type has this name, such
// as "image2d_array_t". It leaves those of any other type at 0.
void SetImageType(std::string_view name, v1::Argument& image);

// What OpenCL's cl_image_desc needs.
struct ImageGeometry {
  // A cl_mem_object_type.
  uint32_t type = 0;
  std::array<size_t, 3> extents = {1, 1, 1};
  size_t layers = 1;
};

ImageGeometry GeometryOf(const v1::ArgumentPlan& image);

}  // namespace clharvest
