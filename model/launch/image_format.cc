#include "model/launch/image_format.h"

#include <algorithm>
#include <array>

#include "base/strings.h"

namespace clharvest {
namespace {

struct ChannelOrder {
  std::string_view name;
  uint32_t code;
  // 0 if its channels come only packed.
  int lanes;
};

constexpr std::array<ChannelOrder, 14> kChannelOrders = {{
    {"r", 0x10B0, 1},
    {"a", 0x10B1, 1},
    {"rg", 0x10B2, 2},
    {"ra", 0x10B3, 2},
    {"rgb", 0x10B4, 0},
    {"rgba", 0x10B5, 4},
    {"bgra", 0x10B6, 4},
    {"argb", 0x10B7, 4},
    {"intensity", 0x10B8, 1},
    {"luminance", 0x10B9, 1},
    {"rgbx", 0x10BC, 0},
    {"srgba", 0x10C1, 4},
    {"sbgra", 0x10C2, 4},
    {"abgr", 0x10C3, 4},
}};

struct ChannelType {
  std::string_view name;
  uint32_t code;
  v1::ScalarType scalar;
  bool is_packed = false;
};

constexpr std::array<ChannelType, 16> kChannelTypes = {{
    {"snorm_int8", 0x10D0, v1::SCALAR_TYPE_CHAR},
    {"snorm_int16", 0x10D1, v1::SCALAR_TYPE_SHORT},
    {"unorm_int8", 0x10D2, v1::SCALAR_TYPE_UCHAR},
    {"unorm_int16", 0x10D3, v1::SCALAR_TYPE_USHORT},
    {"unorm_short_565", 0x10D4, v1::SCALAR_TYPE_USHORT, true},
    {"unorm_short_555", 0x10D5, v1::SCALAR_TYPE_USHORT, true},
    {"unorm_int_101010", 0x10D6, v1::SCALAR_TYPE_UINT, true},
    {"signed_int8", 0x10D7, v1::SCALAR_TYPE_CHAR},
    {"signed_int16", 0x10D8, v1::SCALAR_TYPE_SHORT},
    {"signed_int32", 0x10D9, v1::SCALAR_TYPE_INT},
    {"unsigned_int8", 0x10DA, v1::SCALAR_TYPE_UCHAR},
    {"unsigned_int16", 0x10DB, v1::SCALAR_TYPE_USHORT},
    {"unsigned_int32", 0x10DC, v1::SCALAR_TYPE_UINT},
    {"half_float", 0x10DD, v1::SCALAR_TYPE_HALF},
    {"float", 0x10DE, v1::SCALAR_TYPE_FLOAT},
    {"unorm_int_101010_2", 0x10E0, v1::SCALAR_TYPE_UINT, true},
}};

struct ImageType {
  std::string_view name;
  uint32_t code;
  int dimensions;
  v1::Argument::ImageForm form = v1::Argument::IMAGE_FORM_UNSPECIFIED;
};

constexpr std::array<ImageType, 6> kImageTypes = {{
    {"image2d_t", 0x10F1, 2},
    {"image3d_t", 0x10F2, 3},
    {"image2d_array_t", 0x10F3, 3, v1::Argument::ARRAY},
    {"image1d_t", 0x10F4, 1},
    {"image1d_array_t", 0x10F5, 2, v1::Argument::ARRAY},
    {"image1d_buffer_t", 0x10F6, 1, v1::Argument::BUFFER},
}};

template <typename Entry, size_t kCount>
StatusOr<Entry> Named(const std::array<Entry, kCount>& table,
                      std::string_view what, const std::string& name) {
  std::vector<std::string> names;
  for (const Entry& entry : table) {
    if (entry.name == name) return entry;
    names.emplace_back(entry.name);
  }
  return InvalidArgument("'{}' is no channel {}; they are {}", name, what,
                         Join(names, ", "));
}

}  // namespace

StatusOr<PixelFormat> ParseImageFormat(const v1::ImageFormat& format) {
  ASSIGN_OR_RETURN(const ChannelOrder order,
                   Named(kChannelOrders, "order", format.order()));
  ASSIGN_OR_RETURN(const ChannelType type,
                   Named(kChannelTypes, "type", format.type()));
  if (order.lanes == 0 && !type.is_packed)
    return InvalidArgument("the order {} needs a packed type", order.name);
  return PixelFormat{
      order.code, type.code, {type.scalar, type.is_packed ? 1 : order.lanes}};
}

PixelFormat PixelFormatOf(const v1::ArgumentPlan& image) {
  v1::ImageFormat format = image.image_format();
  if (!image.has_image_format()) {
    const v1::ScalarType scalar = image.argument().scalar_type();
    format.set_order("rgba");
    format.set_type(scalar == v1::SCALAR_TYPE_INT    ? "signed_int32"
                    : scalar == v1::SCALAR_TYPE_UINT ? "unsigned_int32"
                                                     : "float");
  }
  return ParseImageFormat(format).value();
}

std::optional<v1::ImageFormat> NameImageFormat(uint32_t order, uint32_t type) {
  const auto* orders =
      std::ranges::find(kChannelOrders, order, &ChannelOrder::code);
  const auto* types =
      std::ranges::find(kChannelTypes, type, &ChannelType::code);
  if (orders == kChannelOrders.end() || types == kChannelTypes.end())
    return std::nullopt;
  v1::ImageFormat format;
  format.set_order(std::string(orders->name));
  format.set_type(std::string(types->name));
  return format;
}

void SetImageType(std::string_view name, v1::Argument& image) {
  const auto* type = std::ranges::find(kImageTypes, name, &ImageType::name);
  if (type == kImageTypes.end()) return;
  image.set_image_dimensions(type->dimensions);
  image.set_image_form(type->form);
}

ImageGeometry GeometryOf(const v1::ArgumentPlan& image) {
  const v1::Argument::ImageForm form = image.argument().image_form();
  ImageGeometry geometry;
  for (const ImageType& type : kImageTypes) {
    if (type.dimensions == image.image_shape_size() && type.form == form)
      geometry.type = type.code;
  }
  for (int d = 0; d < image.image_shape_size(); ++d) {
    const bool is_layers =
        form == v1::Argument::ARRAY && d + 1 == image.image_shape_size();
    (is_layers ? geometry.layers
               : geometry.extents.at(static_cast<size_t>(d))) =
        static_cast<size_t>(image.image_shape(d));
  }
  return geometry;
}

void SetPixelType(const v1::ArgumentSpec& given, v1::ScalarType otherwise,
                  v1::Argument& image) {
  const VectorType pixel =
      given.has_image_format()
          ? ParseImageFormat(given.image_format()).value().stored
      : given.channel_type() == v1::SCALAR_TYPE_UNSPECIFIED
          ? VectorType{otherwise, 4}
          : VectorType{given.channel_type(), 4};
  image.set_scalar_type(pixel.scalar);
  image.set_lanes(pixel.lanes);
}

}  // namespace clharvest
