#include "model/launch/files/npy.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <nlohmann/json.hpp>

#include "base/strings.h"
#include "fmt/format.h"
#include "model/launch/launch_size.h"
#include "model/launch/scalar_type.h"

namespace clharvest {
namespace {

constexpr std::string_view kNpySignature = "\x93NUMPY";
// The signature and the version's two bytes come before the header's length.
constexpr size_t kNpyLengthOffset = 8;
// NumPy itself reads no more than 10,000.
constexpr size_t kLongestNpyHeader = 65536;

// `descr` is a byte order, a kind and a size, as in "<f4".
StatusOr<VectorType> TypeOfDescr(const nlohmann::json& descr) {
  static const std::map<std::string, std::string_view> names = {
      {"b1", "uchar"},  {"i1", "char"},    {"u1", "uchar"}, {"i2", "short"},
      {"u2", "ushort"}, {"i4", "int"},     {"u4", "uint"},  {"i8", "long"},
      {"u8", "ulong"},  {"f2", "half"},    {"f4", "float"}, {"f8", "double"},
      {"c8", "float2"}, {"c16", "double2"}};
  if (!descr.is_string()) {
    return InvalidArgument(
        "its array holds records; lay them out as the struct is, and save them "
        "with tofile()");
  }
  const auto text = descr.get<std::string>();
  const auto name = names.find(text.substr(1));
  if (name == names.end())
    return InvalidArgument("OpenCL has no type like its array's, '{}'", text);
  if (text.starts_with('>'))
    return InvalidArgument(
        "its array is big-endian; save it with astype('<{}')", name->first);
  return ParseVectorType(name->second).value();
}

std::string DescrOf(v1::ScalarType type) {
  const char kind = IsFloat(type) ? 'f' : LowestOf(type) < 0 ? 'i' : 'u';
  return fmt::format("'{}{}{}'", ScalarBytes(type) == 1 ? '|' : '<', kind,
                     ScalarBytes(type));
}

// NumPy takes a member without a name for padding.
std::string RecordDescr(const v1::Argument& type) {
  std::string members;
  int64_t end = 0;
  const auto pad_to = [&](int64_t offset) {
    if (offset > end) members += fmt::format("('', '|V{}'), ", offset - end);
  };
  for (const v1::Field& field : type.fields()) {
    pad_to(field.offset());
    members += fmt::format(
        "({}, {}{}), ",
        nlohmann::json(field.name().empty() ? "values" : field.name())
            .dump(-1, ' ', true),
        DescrOf(field.scalar_type()),
        field.lanes() == 1 ? "" : fmt::format(", ({},)", field.lanes()));
    end = field.offset() + field.lanes() * ScalarBytes(field.scalar_type());
  }
  pad_to(type.struct_bytes());
  return "[" + members + "]";
}

// Sets the array's type and shape. Throws if the header is malformed.
Status ReadNpyHeader(const std::string& header, v1::Fill::Data& data) {
  // The dictionary is JSON but for its spelling.
  const nlohmann::json json =
      nlohmann::json::parse(absl::StrReplaceAll(header, {{"'", "\""},
                                                         {"(", "["},
                                                         {",)", "]"},
                                                         {")", "]"},
                                                         {", }", "}"},
                                                         {"True", "true"},
                                                         {"False", "false"}}));
  ASSIGN_OR_RETURN(const VectorType type, TypeOfDescr(json.at("descr")));
  const auto shape = json.at("shape").get<std::vector<int64_t>>();
  if (json.at("fortran_order").get<bool>() &&
      std::ranges::count(shape, 1) + 1 < std::ssize(shape)) {
    return InvalidArgument(
        "its array is in Fortran order; save it with "
        "numpy.ascontiguousarray()");
  }
  data.set_array_type(type.scalar);
  data.mutable_array_shape()->Add(shape.begin(), shape.end());
  if (type.lanes > 1) data.add_array_shape(type.lanes);
  return OkStatus();
}

}  // namespace

std::string NpyHeaderFor(const v1::ArgumentPlan& buffer) {
  const v1::Argument& type = buffer.argument();
  std::vector<int64_t> shape(buffer.image_shape().rbegin(),
                             buffer.image_shape().rend());
  if (shape.empty()) shape.push_back(buffer.elements());
  if (type.lanes() > 1 || !buffer.image_shape().empty())
    shape.push_back(ElementBytes(type) / ScalarBytes(type.scalar_type()));
  std::string text = fmt::format(
      "{{'descr': {}, 'fortran_order': False, 'shape': ({}{}), }}",
      type.lanes() == 0 ? RecordDescr(type) : DescrOf(type.scalar_type()),
      fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  // Version 2 has four bytes for the length. The data starts at a multiple
  // of 64.
  constexpr size_t kStart = kNpyLengthOffset + sizeof(uint32_t);
  text.append(63 - (kStart + text.size()) % 64, ' ') += '\n';
  std::string header(kNpySignature);
  header += '\2';
  header.resize(kStart);
  const auto length = static_cast<uint32_t>(text.size());
  std::memcpy(&header[kNpyLengthOffset], &length, sizeof length);
  return header + text;
}

StatusOr<v1::Fill::Data> DataOfFile(std::string_view name, std::string bytes) {
  v1::Fill::Data data;
  if (!bytes.starts_with(kNpySignature)) {
    if (Lowercase(name).ends_with(".npy") || Lowercase(name).ends_with(".npz"))
      return InvalidArgument("it is not one array as numpy.save() writes it");
    data.set_content(std::move(bytes));
    return data;
  }
  const Status damaged = InvalidArgument("its .npy header is damaged");
  uint32_t length = 0;
  if (bytes.size() < kNpyLengthOffset + sizeof length) return damaged;
  const size_t length_bytes = bytes[kNpySignature.size()] == 1 ? 2 : 4;
  std::memcpy(&length, &bytes[kNpyLengthOffset], length_bytes);
  const size_t start = kNpyLengthOffset + length_bytes;
  if (length > std::min(kLongestNpyHeader, bytes.size() - start))
    return damaged;
  try {
    RETURN_IF_ERROR(ReadNpyHeader(bytes.substr(start, length), data));
  } catch (const std::exception&) {
    return damaged;
  }
  data.set_content(std::move(bytes.erase(0, start + length)));
  if (std::count(data.array_shape().begin(), data.array_shape().end(), 0) > 0)
    return InvalidArgument("its array is empty");
  const std::optional<int64_t> numbers = CheckedVolume(data.array_shape());
  if (numbers &&
      *numbers * ScalarBytes(data.array_type()) == std::ssize(data.content()))
    return data;
  return InvalidArgument("its array has the shape {}, but {} of data",
                         ShapeName(data.array_shape()),
                         Count(std::ssize(data.content()), "byte"));
}

}  // namespace clharvest
