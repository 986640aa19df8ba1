#include "model/launch/scalar_type.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cfloat>
#include <vector>

#include "base/strings.h"

namespace clharvest {
namespace {

struct Scalar {
  v1::ScalarType type;
  std::string_view name;
  int64_t bytes;
  double lowest;
  double highest;
};

constexpr std::array kScalars = {
    Scalar{v1::SCALAR_TYPE_BOOL, "bool", 1, 0, 1},
    Scalar{v1::SCALAR_TYPE_CHAR, "char", 1, INT8_MIN, INT8_MAX},
    Scalar{v1::SCALAR_TYPE_CHAR, "signed char", 1, INT8_MIN, INT8_MAX},
    Scalar{v1::SCALAR_TYPE_UCHAR, "uchar", 1, 0, UINT8_MAX},
    Scalar{v1::SCALAR_TYPE_SHORT, "short", 2, INT16_MIN, INT16_MAX},
    Scalar{v1::SCALAR_TYPE_USHORT, "ushort", 2, 0, UINT16_MAX},
    Scalar{v1::SCALAR_TYPE_INT, "int", 4, INT32_MIN, INT32_MAX},
    Scalar{v1::SCALAR_TYPE_UINT, "uint", 4, 0, UINT32_MAX},
    Scalar{v1::SCALAR_TYPE_LONG, "long", 8, -0x1p63, 0x1.fffffffffffffp62},
    Scalar{v1::SCALAR_TYPE_ULONG, "ulong", 8, 0, 0x1.fffffffffffffp63},
    Scalar{v1::SCALAR_TYPE_HALF, "half", 2, -65504, 65504},
    Scalar{v1::SCALAR_TYPE_FLOAT, "float", 4, -FLT_MAX, FLT_MAX},
    Scalar{v1::SCALAR_TYPE_DOUBLE, "double", 8, -DBL_MAX, DBL_MAX},
};

Scalar Find(v1::ScalarType type) {
  const auto* scalar = std::ranges::find(kScalars, type, &Scalar::type);
  return scalar == kScalars.end() ? Scalar{} : *scalar;
}

}  // namespace

VectorType TypeOf(const v1::Argument& argument) {
  return {argument.scalar_type(), argument.lanes()};
}

std::optional<VectorType> ParseVectorType(std::string_view name) {
  const std::string spelled = ReplaceAll(name, "unsigned ", "u");
  for (const Scalar& scalar : kScalars) {
    if (!spelled.starts_with(scalar.name)) continue;
    const std::string suffix = spelled.substr(scalar.name.size());
    if (suffix.empty()) return VectorType{scalar.type, 1};
    for (const int lanes : {2, 3, 4, 8, 16}) {
      if (suffix == std::to_string(lanes)) {
        return VectorType{scalar.type, lanes};
      }
    }
  }
  return std::nullopt;
}

int64_t ScalarBytes(v1::ScalarType type) { return Find(type).bytes; }

int64_t ElementBytes(VectorType type) {
  return ScalarBytes(type.scalar) * (type.lanes == 3 ? 4 : type.lanes);
}

int64_t ElementBytes(const v1::Argument& argument) {
  return argument.fields().empty() ? ElementBytes(TypeOf(argument))
                                   : argument.struct_bytes();
}

std::vector<v1::Field> FieldsOf(const v1::Argument& argument) {
  if (argument.lanes() == 0) {
    return {argument.fields().begin(), argument.fields().end()};
  }
  v1::Field whole;
  whole.set_scalar_type(argument.scalar_type());
  whole.set_lanes(argument.lanes());
  return {whole};
}

bool PointsToBytes(const v1::Argument& argument) {
  return (argument.kind() == v1::Argument::GLOBAL ||
          argument.kind() == v1::Argument::CONSTANT) &&
         argument.lanes() == 1 && ElementBytes(argument) == 1;
}

bool IsSoundArgument(const v1::Argument& argument) {
  constexpr int64_t kLargestStruct = int64_t{1} << 40;
  if (!v1::Argument::Kind_IsValid(argument.kind()) || argument.lanes() < 0 ||
      argument.lanes() > 16 || argument.struct_bytes() < 0 ||
      argument.struct_bytes() > kLargestStruct ||
      argument.image_dimensions() < 0 || argument.image_dimensions() > 3) {
    return false;
  }
  return std::ranges::all_of(
      FieldsOf(argument),
      [size = ElementBytes(argument)](const v1::Field& field) {
        const int64_t lane = v1::ScalarType_IsValid(field.scalar_type())
                                 ? ScalarBytes(field.scalar_type())
                                 : 0;
        return lane > 0 && field.offset() >= 0 && field.offset() <= size &&
               field.lanes() >= 0 &&
               field.lanes() <= (size - field.offset()) / lane;
      });
}

bool IsSoundSignature(const v1::Signature& signature) {
  const int extents = signature.required_group_shape_size();
  return (extents == 0 || extents == 3) &&
         std::all_of(signature.arguments().begin(), signature.arguments().end(),
                     IsSoundArgument);
}

bool IsFloat(v1::ScalarType type) {
  return type == v1::SCALAR_TYPE_HALF || type == v1::SCALAR_TYPE_FLOAT ||
         type == v1::SCALAR_TYPE_DOUBLE;
}

double LowestOf(v1::ScalarType type) { return Find(type).lowest; }

double HighestOf(v1::ScalarType type) { return Find(type).highest; }

std::string_view ScalarName(v1::ScalarType type) { return Find(type).name; }

std::string Declaration(const v1::Argument& argument) {
  switch (argument.kind()) {
    case v1::Argument::GLOBAL:
    case v1::Argument::CONSTANT:
    case v1::Argument::LOCAL:
      return fmt::format("{} {}{}* {}",
                         Lowercase(v1::Argument::Kind_Name(argument.kind())),
                         argument.is_const() ? "const " : "",
                         argument.type_name(), argument.name());
    default:
      return argument.type_name() + " " + argument.name();
  }
}

std::string Declaration(std::string_view kernel_name,
                        const v1::Signature& signature) {
  std::vector<std::string> arguments;
  for (const v1::Argument& argument : signature.arguments()) {
    arguments.push_back(Declaration(argument));
  }
  return fmt::format("{}({})", kernel_name, Join(arguments, ", "));
}

const v1::Field* FieldAt(const std::vector<v1::Field>& fields, int64_t offset) {
  const auto after =
      std::ranges::upper_bound(fields, offset, {}, &v1::Field::offset);
  if (after == fields.begin()) return nullptr;
  const v1::Field& field = *std::prev(after);
  return offset - field.offset() <
                 field.lanes() * ScalarBytes(field.scalar_type())
             ? &field
             : nullptr;
}

}  // namespace clharvest
