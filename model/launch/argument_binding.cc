#include "model/launch/argument_binding.h"

#include <cmath>
#include <cstring>
#include <set>

#include "base/strings.h"
#include "model/launch/buffer_content.h"
#include "model/launch/image_format.h"
#include "model/launch/launch_plan.h"
#include "model/launch/launch_size.h"
#include "model/launch/scalar_type.h"

namespace clharvest {
namespace {

constexpr int64_t kMaxElements = int64_t{1} << 40;

Status CheckNumber(v1::ScalarType type, const std::string& number) {
  if (ParseLane(type, number)) return OkStatus();
  return InvalidArgument("{} cannot hold '{}'", ScalarName(type), number);
}

Status CheckPattern(const v1::Fill& fill, const v1::Field& field,
                    bool by_value) {
  const v1::ScalarType type = field.scalar_type();
  std::vector<double> numbers;
  if (fill.has_values()) {
    const int count = fill.values().numbers_size();
    if (count == 0 || (by_value && count != 1 && count != field.lanes())) {
      return InvalidArgument("it takes {}, not {}",
                             Count(field.lanes(), "number"), count);
    }
    for (const std::string& number : fill.values().numbers()) {
      RETURN_IF_ERROR(CheckNumber(type, number));
    }
  } else if (fill.has_one_of()) {
    if (fill.one_of().numbers().empty())
      return InvalidArgument("there is no number to draw");
    for (const std::string& number : fill.one_of().numbers())
      RETURN_IF_ERROR(CheckNumber(type, number));
  } else if (fill.has_uniform()) {
    numbers = {fill.uniform().low(), fill.uniform().high()};
    if (numbers[0] > numbers[1]) {
      return InvalidArgument("the range ends before it starts");
    }
  } else if (fill.has_ramp()) {
    numbers = {fill.ramp().start(), std::abs(fill.ramp().step())};
  } else if (fill.has_permutation()) {
    if (fill.permutation() < 1) return InvalidArgument("nothing is shuffled");
    numbers = {static_cast<double>(fill.permutation() - 1)};
  } else if (!fill.like_rand() && !fill.has_data()) {
    return InvalidArgument("a fill has no pattern");
  }
  for (const double number : numbers) {
    if (!std::isfinite(number)) return InvalidArgument("a fill is not finite");
    RETURN_IF_ERROR(CheckNumber(type, fmt::format("{}", number)));
  }
  return OkStatus();
}

// Binds one argument's entry. `argument` has its channel type, if an image.
class Binding {
 public:
  Binding(v1::Argument argument, bool captured, v1::ArgumentSpec& spec)
      : argument_(std::move(argument)), captured_(captured), spec_(spec) {}

  Status Bind() {
    if (captured_ && IsTransferred(argument_) && IsNullHandle()) {
      spec_.clear_value();
      spec_.clear_length_bytes();
      spec_.set_is_null(true);
    }
    RETURN_IF_ERROR(CheckParts());
    if (argument_.kind() == v1::Argument::IMAGE) RETURN_IF_ERROR(BindImage());
    if (spec_.length_bytes() != 0)
      RETURN_IF_ERROR(SetLength(ElementsIn(spec_.length_bytes())));
    spec_.clear_length_bytes();
    if (by_value()) spec_.mutable_fills()->Swap(spec_.mutable_value());
    if (!spec_.values().empty()) RETURN_IF_ERROR(BindValues());
    RETURN_IF_ERROR(CheckFills(spec_.fills()));
    RETURN_IF_ERROR(CheckFills(spec_.other_fills()));
    if (spec_.has_captured_output() &&
        (!captured_ ||
         ElementsIn(DataBytes(spec_.captured_output())) != spec_.elements()))
      return InvalidArgument(
          "only a captured buffer has a captured output, which must be as long "
          "as it is");
    if (spec_.has_elements() &&
        (spec_.elements() < 1 || spec_.elements() > kMaxElements)) {
      return InvalidArgument("the length must be from 1 to 2^40");
    }
    if (argument_.kind() == v1::Argument::IMAGE && spec_.has_elements() &&
        spec_.image_shape().empty()) {
      return InvalidArgument("an image whose pixels are given needs a shape");
    }
    if (has_lane_type() &&
        (!spec_.has_elements() ||
         spec_.elements() % ScalarBytes(spec_.lane_type()) != 0)) {
      return InvalidArgument(
          "it needs a length in bytes that holds a whole number of {}s",
          ScalarName(spec_.lane_type()));
    }
    if (by_value()) spec_.clear_elements();
    if (by_value() && captured_) SpellOutValue();
    // The plan is the same whichever kind of file held the bytes.
    for (Fills* fills : {spec_.mutable_fills(), spec_.mutable_other_fills()}) {
      for (v1::Fill& fill : *fills) {
        if (!fill.has_data()) continue;
        fill.mutable_data()->clear_array_type();
        fill.mutable_data()->clear_array_shape();
      }
    }
    return OkStatus();
  }

 private:
  bool by_value() const { return argument_.kind() == v1::Argument::VALUE; }

  bool has_lane_type() const {
    return spec_.lane_type() != v1::SCALAR_TYPE_UNSPECIFIED;
  }

  // See ContentType().
  v1::Argument Content() const {
    v1::Argument type = argument_;
    if (has_lane_type()) type.set_scalar_type(spec_.lane_type());
    return type;
  }

  // An application may pass no value at all, or a handle of zeros.
  bool IsNullHandle() const {
    if (spec_.length_bytes() != 0)
      return spec_.fills().empty() && spec_.values().empty() &&
             !spec_.has_view();
    return spec_.value_size() == 1 && spec_.value(0).has_data() &&
           spec_.value(0).data().content().find_first_not_of('\0') ==
               std::string::npos;
  }

  // Rounds up.
  int64_t ElementsIn(int64_t bytes) const {
    const int64_t element = std::max<int64_t>(ElementBytes(argument_), 1);
    return bytes / element + (bytes % element == 0 ? 0 : 1);
  }

  // Numbers can be read and edited, so they replace the bytes where they give
  // the same bits.
  void SpellOutValue() {
    if (spec_.fills_size() != 1 || !spec_.fills(0).has_data()) return;
    const std::string& bytes = spec_.fills(0).data().content();
    Fills spelled;
    for (const v1::Field& field : FieldsOf(argument_)) {
      v1::Fill& fill = *spelled.Add();
      fill.set_field(field.name());
      const int64_t size = ScalarBytes(field.scalar_type());
      for (int64_t lane = 0; lane < field.lanes(); ++lane) {
        const char* at = bytes.data() + field.offset() + lane * size;
        const std::string text = LaneText(field.scalar_type(), at);
        const std::optional<uint64_t> bits =
            ParseLane(field.scalar_type(), text);
        if (!bits || std::memcmp(&*bits, at, static_cast<size_t>(size)) != 0)
          return;
        fill.mutable_values()->add_numbers(text);
      }
    }
    spec_.mutable_fills()->Swap(&spelled);
  }

  // A view or a NULL pointer has nothing else, but a view may have a length.
  Status CheckIsBare() const {
    v1::ArgumentSpec rest = spec_;
    rest.clear_argument();
    if (spec_.has_view()) {
      rest.clear_view();
      rest.clear_elements();
      rest.clear_length_bytes();
    } else {
      rest.clear_is_null();
    }
    const bool image = argument_.kind() == v1::Argument::IMAGE;
    if (!IsTransferred(argument_) || (image && spec_.is_null()))
      return InvalidArgument("it takes no {}",
                             spec_.has_view() ? "buffer" : "NULL");
    if (rest.ByteSizeLong() != 0)
      return spec_.has_view()
                 ? InvalidArgument(
                       "it views the buffer '{}', so its content belongs there",
                       spec_.view().buffer())
                 : InvalidArgument("it is NULL, and takes nothing else");
    if (image && spec_.view().offset() != 0)
      return InvalidArgument("an image is viewed whole");
    return OkStatus();
  }

  Status CheckParts() const {
    if (spec_.has_view() || spec_.is_null()) RETURN_IF_ERROR(CheckIsBare());
    const bool image = argument_.kind() == v1::Argument::IMAGE;
    const bool sampler = argument_.kind() == v1::Argument::SAMPLER;
    const bool content = IsTransferred(argument_);
    const auto refuse = [&](bool given, bool allowed, std::string_view part) {
      return given && !allowed ? InvalidArgument("it takes no {}", part)
                               : OkStatus();
    };
    Status status = refuse(!spec_.value().empty(), by_value(),
                           "value, since it is not a scalar, vector or struct");
    status.Update(refuse(spec_.has_elements() || spec_.length_bytes() != 0,
                         !by_value() && !image && !sampler, "length"));
    status.Update(refuse(!spec_.fills().empty() || !spec_.values().empty(),
                         content, "fill, values or file"));
    status.Update(refuse(!spec_.other_fills().empty(), content || by_value(),
                         "other content"));
    status.Update(
        refuse(!spec_.image_shape().empty() || spec_.has_image_format() ||
                   spec_.channel_type() != v1::SCALAR_TYPE_UNSPECIFIED,
               image, "shape, format or channel type"));
    status.Update(refuse(spec_.has_sampler(), sampler, "sampler settings"));
    status.Update(refuse(
        has_lane_type(),
        PointsToBytes(argument_) && v1::ScalarType_IsValid(spec_.lane_type()),
        "other type, since it is no pointer to bytes"));
    const auto addressing = spec_.sampler().addressing();
    if (status.ok() && !spec_.sampler().normalized() &&
        (addressing == v1::Sampler::REPEAT ||
         addressing == v1::Sampler::MIRRORED_REPEAT)) {
      return InvalidArgument("repeating needs normalized coordinates");
    }
    return status;
  }

  Status BindImage() {
    const v1::ScalarType type = spec_.channel_type();
    const bool has_content = !spec_.fills().empty() ||
                             !spec_.values().empty() ||
                             !spec_.other_fills().empty();
    if (spec_.has_image_format()) {
      if (type != v1::SCALAR_TYPE_UNSPECIFIED)
        return InvalidArgument("it has both a format and a channel type");
      RETURN_IF_ERROR(ParseImageFormat(spec_.image_format()).status());
    } else if (type == v1::SCALAR_TYPE_UNSPECIFIED ? has_content
                                                   : ScalarBytes(type) != 4) {
      return InvalidArgument("it needs a channel type: float, int or uint");
    }
    SetPixelType(spec_, v1::SCALAR_TYPE_UNSPECIFIED, argument_);
    if (spec_.image_shape().empty()) return OkStatus();
    if (spec_.image_shape_size() != argument_.image_dimensions()) {
      return InvalidArgument("its shape has {} dimensions, not {}",
                             argument_.image_dimensions(),
                             spec_.image_shape_size());
    }
    const std::optional<int64_t> pixels = CheckedVolume(spec_.image_shape());
    return pixels ? SetLength(*pixels)
                  : InvalidArgument("a shape must hold from 1 to 2^40");
  }

  Status BindValues() {
    if (!spec_.fills().empty()) {
      return InvalidArgument("it has both values and a fill");
    }
    if (argument_.lanes() == 0) {
      return InvalidArgument("structs take a fill or a file, not values");
    }
    if (spec_.values_size() % argument_.lanes() != 0) {
      return InvalidArgument("{} are not whole vectors",
                             Count(spec_.values_size(), "value"));
    }
    RETURN_IF_ERROR(SetLength(ElementsIn(
        spec_.values_size() / argument_.lanes() * ElementBytes(Content()))));
    spec_.add_fills()->mutable_values()->mutable_numbers()->Swap(
        spec_.mutable_values());
    return OkStatus();
  }

  Status CheckFills(const Fills& fills) {
    const std::vector<v1::Field> fields = FieldsOf(Content());
    std::set<std::string> named;
    for (const v1::Fill& fill : fills) {
      if (!named.insert(fill.field()).second) {
        return InvalidArgument("it has two fills for one field");
      }
      if (!fill.field().empty() &&
          std::ranges::count(fields, fill.field(), &v1::Field::name) == 0) {
        return InvalidArgument("it has no field '{}'{}", fill.field(),
                               ListFields(fields));
      }
      if (fill.has_data()) RETURN_IF_ERROR(CheckData(fill));
    }
    for (const v1::Field& field : fields) {
      const v1::Fill* fill = FillFor(fills, field.name());
      if (fill == nullptr) continue;
      const Status status = CheckPattern(*fill, field, by_value());
      if (status.ok()) continue;
      return field.name().empty() ? status
                                  : Annotate(status, "field " + field.name());
    }
    return OkStatus();
  }

  static std::string ListFields(const std::vector<v1::Field>& fields) {
    std::vector<std::string> names;
    for (const v1::Field& field : fields) {
      if (!field.name().empty()) names.push_back(field.name());
    }
    return names.empty() ? "" : ", only " + Join(names, ", ");
  }

  Status CheckData(const v1::Fill& fill) {
    if (!fill.field().empty()) {
      return InvalidArgument("a file holds whole elements, not one field");
    }
    if (fill.data().array_type() != v1::SCALAR_TYPE_UNSPECIFIED)
      RETURN_IF_ERROR(CheckArray(fill.data()));
    const int64_t bytes = DataBytes(fill.data());
    const int64_t element = ElementBytes(argument_);
    if (element == 0 || bytes <= 0 || (!captured_ && bytes % element != 0) ||
        (by_value() && std::ssize(fill.data().content()) != element)) {
      return InvalidArgument("its file holds {}, and one element takes {}",
                             Count(bytes, "byte"), element);
    }
    return SetLength(ElementsIn(bytes));
  }

  Status CheckArray(const v1::Fill::Data& data) const {
    if (argument_.lanes() == 0)
      return InvalidArgument(
          "its file holds an array of numbers, not structs; save those with "
          "tofile()");
    const v1::ScalarType type = argument_.scalar_type() == v1::SCALAR_TYPE_BOOL
                                    ? v1::SCALAR_TYPE_UCHAR
                                    : Content().scalar_type();
    if (data.array_type() != type) {
      return InvalidArgument(
          "its file holds an array of {}, not {}; convert it with astype()",
          ScalarName(data.array_type()), ScalarName(type));
    }
    const auto& shape = data.array_shape();
    const int64_t stored_lanes = ElementBytes(Content()) / ScalarBytes(type);
    const int64_t last = shape.empty() ? 1 : *shape.rbegin();
    if (argument_.lanes() == 3 ? last != stored_lanes
                               : last % stored_lanes != 0) {
      return InvalidArgument(
          "its file holds an array of the shape {}, but each element takes {} "
          "along the last axis",
          ShapeName(shape), Count(stored_lanes, "number"));
    }
    if (spec_.image_shape().empty() || shape.size() == 1) return OkStatus();
    google::protobuf::RepeatedField<int64_t> pixels(
        spec_.image_shape().rbegin(), spec_.image_shape().rend());
    pixels.Add(stored_lanes);
    if (std::ranges::equal(shape, pixels)) return OkStatus();
    return InvalidArgument(
        "its file holds an array of the shape {}, but the image needs {}, with "
        "its width last but one",
        ShapeName(shape), ShapeName(pixels));
  }

  Status SetLength(int64_t elements) {
    if (spec_.has_elements() && spec_.elements() != elements) {
      return InvalidArgument("it is to have {}, but its content has {}",
                             Count(spec_.elements(), "element"), elements);
    }
    spec_.set_elements(elements);
    return OkStatus();
  }

  v1::Argument argument_;
  bool captured_;
  v1::ArgumentSpec& spec_;
};

}  // namespace

Status BindArgument(const v1::Argument& argument, bool captured,
                    v1::ArgumentSpec& spec) {
  return Binding(argument, captured, spec).Bind();
}

}  // namespace clharvest
