#include "model/message_fields.h"

#include <absl/strings/escaping.h>
#include <google/protobuf/util/json_util.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "base/strings.h"
#include "clharvest/v1/result.pb.h"

namespace clharvest {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// These enums are stored as their flags spell them: INPUTS_AUTO is "auto".
// Returns the prefix to drop, or nothing for any other enum.
std::string FlagPrefix(const FieldDescriptor& field) {
  const auto* type = field.enum_type();
  return type == v1::Inputs_descriptor() || type == v1::Timing_descriptor()
             ? Uppercase(type->name()) + "_"
             : "";
}

bool SetEnum(Message& message, const FieldDescriptor& field,
             const std::string& name) {
  const std::string prefix = FlagPrefix(field);
  const auto* value = field.enum_type()->FindValueByName(
      prefix.empty() ? name : prefix + Uppercase(name));
  if (value == nullptr) return false;
  message.GetReflection()->SetEnum(&message, &field, value);
  return true;
}

}  // namespace

v1::Value FieldValue(const Message& message, const FieldDescriptor& field) {
  const google::protobuf::Reflection& fields = *message.GetReflection();
  v1::Value value;
  const bool zero_is_null = field.has_presence() ||
                            field.cpp_type() == FieldDescriptor::CPPTYPE_ENUM ||
                            field.cpp_type() == FieldDescriptor::CPPTYPE_STRING;
  if (zero_is_null && !fields.HasField(message, &field)) return value;
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_BOOL:
      value.set_integer(fields.GetBool(message, &field) ? 1 : 0);
      break;
    case FieldDescriptor::CPPTYPE_INT32:
      value.set_integer(fields.GetInt32(message, &field));
      break;
    case FieldDescriptor::CPPTYPE_INT64:
      value.set_integer(fields.GetInt64(message, &field));
      break;
    case FieldDescriptor::CPPTYPE_DOUBLE:
      value.set_real(fields.GetDouble(message, &field));
      break;
    case FieldDescriptor::CPPTYPE_STRING:
      value.set_text(fields.GetString(message, &field));
      break;
    case FieldDescriptor::CPPTYPE_ENUM: {
      const std::string& name = fields.GetEnum(message, &field)->name();
      const size_t prefix = FlagPrefix(field).size();
      value.set_text(prefix == 0 ? name : Lowercase(name.substr(prefix)));
      break;
    }
    case FieldDescriptor::CPPTYPE_MESSAGE:
      value.set_text(ToJson(fields.GetMessage(message, &field)));
      break;
    default:
      throw std::logic_error(field.full_name() + " has no column type");
  }
  return value;
}

bool SetFieldValue(Message& message, const FieldDescriptor& field,
                   const v1::Value& value) {
  const google::protobuf::Reflection& fields = *message.GetReflection();
  if (value.kind_case() == v1::Value::KIND_NOT_SET) {
    fields.ClearField(&message, &field);
    return true;
  }
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_BOOL:
      fields.SetBool(&message, &field, value.integer() != 0);
      return value.has_integer();
    case FieldDescriptor::CPPTYPE_INT32:
      fields.SetInt32(&message, &field, static_cast<int32_t>(value.integer()));
      return value.has_integer() && std::in_range<int32_t>(value.integer());
    case FieldDescriptor::CPPTYPE_INT64:
      fields.SetInt64(&message, &field, value.integer());
      return value.has_integer();
    case FieldDescriptor::CPPTYPE_DOUBLE:
      fields.SetDouble(&message, &field, value.real());
      return value.has_real();
    case FieldDescriptor::CPPTYPE_STRING:
      fields.SetString(&message, &field, value.text());
      return value.has_text();
    case FieldDescriptor::CPPTYPE_ENUM:
      return SetEnum(message, field, value.text());
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return FromJson(value.text(), *fields.MutableMessage(&message, &field));
    default:
      return false;
  }
}

std::string ToJson(const Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  std::string json;
  if (!google::protobuf::util::MessageToJsonString(message, &json, options)
           .ok()) {
    throw std::logic_error(message.GetTypeName() + " has no JSON form");
  }
  // A map's order changes from run to run.
  return message.GetDescriptor() == google::protobuf::Struct::descriptor()
             ? nlohmann::json::parse(json).dump()
             : json;
}

bool FromJson(const std::string& json, Message& message) {
  return google::protobuf::util::JsonStringToMessage(json, &message).ok();
}

std::string JsonValue(const v1::Value& value) {
  if (value.kind_case() == v1::Value::KIND_NOT_SET) return "null";
  if (value.has_integer()) return std::to_string(value.integer());
  if (value.has_real()) return nlohmann::json(value.real()).dump();
  return nlohmann::json(value.has_blob() ? absl::BytesToHexString(value.blob())
                                         : value.text())
      .dump();
}

}  // namespace clharvest
