#include "model/launch/launch_spec.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/digest.h"
#include "base/strings.h"
#include "model/launch/buffer_content.h"
#include "model/launch/launch_data.h"
#include "model/launch/launch_plan.h"
#include "model/launch/launch_size.h"
#include "model/launch/scalar_type.h"
#include "model/message_fields.h"

namespace clharvest {
namespace {

constexpr int64_t kMaxElements = int64_t{1} << 40;

StatusOr<int64_t> Product(
    const google::protobuf::RepeatedField<int64_t>& shape) {
  if (const auto volume = CheckedVolume(shape)) return *volume;
  return InvalidArgument("a shape must hold from 1 to 2^40");
}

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
  Binding(v1::Argument argument, v1::ArgumentSpec& spec)
      : argument_(std::move(argument)), spec_(spec) {}

  Status Bind() {
    RETURN_IF_ERROR(CheckParts());
    if (argument_.kind() == v1::Argument::IMAGE) RETURN_IF_ERROR(BindImage());
    if (by_value()) spec_.mutable_fills()->Swap(spec_.mutable_value());
    if (!spec_.values().empty()) RETURN_IF_ERROR(BindValues());
    RETURN_IF_ERROR(CheckFills(spec_.fills()));
    RETURN_IF_ERROR(CheckFills(spec_.other_fills()));
    if (spec_.has_elements() &&
        (spec_.elements() < 1 || spec_.elements() > kMaxElements)) {
      return InvalidArgument("the length must be from 1 to 2^40");
    }
    if (argument_.kind() == v1::Argument::IMAGE && spec_.has_elements() &&
        spec_.image_shape().empty()) {
      return InvalidArgument("an image whose pixels are given needs a shape");
    }
    if (by_value()) spec_.clear_elements();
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

  Status CheckParts() const {
    const bool image = argument_.kind() == v1::Argument::IMAGE;
    const bool sampler = argument_.kind() == v1::Argument::SAMPLER;
    const bool content = IsTransferred(argument_);
    const auto refuse = [&](bool given, bool allowed, std::string_view part) {
      return given && !allowed ? InvalidArgument("it takes no {}", part)
                               : OkStatus();
    };
    Status status = refuse(!spec_.value().empty(), by_value(),
                           "value, since it is not a scalar, vector or struct");
    status.Update(refuse(spec_.has_elements(),
                         !by_value() && !image && !sampler, "length"));
    status.Update(refuse(!spec_.fills().empty() || !spec_.values().empty(),
                         content, "fill, values or file"));
    status.Update(refuse(!spec_.other_fills().empty(), content || by_value(),
                         "other content"));
    status.Update(
        refuse(!spec_.image_shape().empty() ||
                   spec_.channel_type() != v1::SCALAR_TYPE_UNSPECIFIED,
               image, "shape or channel type"));
    status.Update(refuse(spec_.has_sampler(), sampler, "sampler settings"));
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
    if (type == v1::SCALAR_TYPE_UNSPECIFIED ? has_content
                                            : ScalarBytes(type) != 4) {
      return InvalidArgument("it needs a channel type: float, int or uint");
    }
    argument_.set_scalar_type(type);
    argument_.set_lanes(4);
    if (spec_.image_shape().empty()) return OkStatus();
    if (spec_.image_shape_size() != argument_.image_dimensions()) {
      return InvalidArgument("its shape has {} dimensions, not {}",
                             argument_.image_dimensions(),
                             spec_.image_shape_size());
    }
    ASSIGN_OR_RETURN(const int64_t pixels, Product(spec_.image_shape()));
    return SetLength(pixels);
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
    RETURN_IF_ERROR(SetLength(spec_.values_size() / argument_.lanes()));
    spec_.add_fills()->mutable_values()->mutable_numbers()->Swap(
        spec_.mutable_values());
    return OkStatus();
  }

  Status CheckFills(const Fills& fills) {
    const std::vector<v1::Field> fields = FieldsOf(argument_);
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
    if (element == 0 || bytes == 0 || bytes % element != 0 ||
        (by_value() && bytes != element)) {
      return InvalidArgument("its file holds {}, and one element takes {}",
                             Count(bytes, "byte"), element);
    }
    return SetLength(bytes / element);
  }

  Status CheckArray(const v1::Fill::Data& data) const {
    if (argument_.lanes() == 0)
      return InvalidArgument(
          "its file holds an array of numbers, not structs; save those with "
          "tofile()");
    const v1::ScalarType type = argument_.scalar_type() == v1::SCALAR_TYPE_BOOL
                                    ? v1::SCALAR_TYPE_UCHAR
                                    : argument_.scalar_type();
    if (data.array_type() != type) {
      return InvalidArgument(
          "its file holds an array of {}, not {}; convert it with astype()",
          ScalarName(data.array_type()), ScalarName(type));
    }
    const auto& shape = data.array_shape();
    const int64_t stored_lanes = ElementBytes(argument_) / ScalarBytes(type);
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
  v1::ArgumentSpec& spec_;
};

StatusOr<int> PositionOf(const v1::ArgumentSpec& spec,
                         const v1::Signature& signature) {
  if (spec.has_position()) {
    if (spec.position() >= 0 && spec.position() < signature.arguments_size()) {
      return spec.position();
    }
    return InvalidArgument("there is no argument {}; they count from 0",
                           spec.position());
  }
  for (int i = 0; spec.has_name() && i < signature.arguments_size(); ++i) {
    if (signature.arguments(i).name() == spec.name()) return i;
  }
  return InvalidArgument("there is no argument '{}'", spec.name());
}

StatusOr<v1::LaunchSpec> Bind(const v1::LaunchSpec& spec,
                              const v1::Signature& signature) {
  v1::LaunchSpec bound = spec;
  bound.clear_arguments();
  while (bound.arguments_size() < signature.arguments_size()) {
    bound.add_arguments();
  }
  for (const v1::ArgumentSpec& given : spec.arguments()) {
    ASSIGN_OR_RETURN(const int position, PositionOf(given, signature));
    const v1::Argument& argument = signature.arguments(position);
    v1::ArgumentSpec& entry = *bound.mutable_arguments(position);
    if (entry.has_position()) {
      return InvalidArgument("'{}' is given twice", Declaration(argument));
    }
    entry = given;
    entry.set_position(position);
    const Status status = Binding(argument, entry).Bind();
    if (!status.ok()) {
      return Annotate(status, fmt::format("'{}'", Declaration(argument)));
    }
  }
  return bound;
}

// A fill for all fields replaces every planned one.
void Impose(const Fills& given, Fills& planned) {
  Fills merged = given;
  for (const v1::Fill& fill : planned) {
    if (FillFor(given, fill.field()) == nullptr) *merged.Add() = fill;
  }
  planned.Swap(&merged);
}

}  // namespace

StatusOr<v1::LaunchSpec> CanonicalSpec(v1::LaunchSpec spec,
                                       const Limits& limits) {
  for (const auto* shape : {&spec.global_shape(), &spec.local_shape()}) {
    if (shape->size() > 3) {
      return InvalidArgument("a launch has at most three dimensions");
    }
    RETURN_IF_ERROR(Product(*shape).status());
  }
  int64_t bytes = 0;
  for (v1::Fill::Data* data : DataOf(spec)) {
    bytes += std::ssize(data->content());
    if (!data->content().empty() || data->sha256().empty()) {
      data->set_sha256(Sha256(data->content()));
      data->clear_bytes();
    }
  }
  if (bytes > limits.launch_data_bytes) {
    return OverLimit(
        limits, &Limits::launch_data_bytes,
        "the data that the launch holds in place of sending it with PutData, " +
            ReadableBytes(bytes) + ",");
  }
  return spec;
}

std::string SpecDigest(const v1::LaunchSpec& spec) {
  v1::LaunchSpec bare = spec;
  bare.clear_kernel_name();
  if (bare.ByteSizeLong() == 0) return "";
  DropDataContent(bare);
  std::vector<std::string> parts;
  for (const v1::ArgumentSpec& argument : bare.arguments()) {
    parts.push_back(ToJson(argument));
  }
  std::ranges::sort(parts);
  bare.clear_arguments();
  return Digest().Add(ToJson(bare)).Add(Join(parts, "")).FinishShort();
}

StatusOr<v1::DynamicParams> SizeOfSpec(const v1::LaunchSpec& spec) {
  v1::DynamicParams size;
  *size.mutable_global_shape() = spec.global_shape();
  *size.mutable_local_shape() = spec.local_shape();
  return CanonicalSize(size);
}

StatusOr<v1::LaunchSpec> BindSpec(const v1::LaunchSpec& spec,
                                  std::string_view kernel_name,
                                  const v1::Signature& signature) {
  StatusOr<v1::LaunchSpec> bound = Bind(spec, signature);
  if (bound.ok()) return bound;
  return InvalidArgument("the launch does not suit {}: {}",
                         Declaration(kernel_name, signature),
                         MessageOf(bound.status()));
}

void ImposeSpec(const v1::LaunchSpec& bound, v1::LaunchPlan& plan) {
  for (int i = 0; i < bound.arguments_size(); ++i) {
    const v1::ArgumentSpec& given = bound.arguments(i);
    v1::ArgumentPlan& planned = *plan.mutable_arguments(i);
    if (given.has_elements()) planned.set_elements(given.elements());
    Impose(given.fills(), *planned.mutable_fills());
    Impose(given.other_fills(), *planned.mutable_other_fills());
    if (!given.image_shape().empty()) {
      *planned.mutable_image_shape() = given.image_shape();
    }
    if (given.has_random_stream())
      planned.set_random_stream(given.random_stream());
    if (given.has_sampler()) *planned.mutable_sampler() = given.sampler();
  }
}

}  // namespace clharvest
