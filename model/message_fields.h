// A message's fields as the cells of a table. Columns are named as fields are.
#pragma once

#include <string>

#include "clharvest/v1/query.pb.h"

namespace clharvest {

// Returns a singular field as it is stored and printed. An absent number, an
// empty string and an unspecified enum are NULL. A bool is 0 or 1, a message is
// JSON, and an enum is its name, but INPUTS_CLDRIVE is "cldrive", as its flag
// is.
v1::Value FieldValue(const google::protobuf::Message& message,
                     const google::protobuf::FieldDescriptor& field);

// The inverse of FieldValue(). Returns false if `value` is not of the field's
// type.
bool SetFieldValue(google::protobuf::Message& message,
                   const google::protobuf::FieldDescriptor& field,
                   const v1::Value& value);

// Returns a cell as JSON. A blob becomes a string of hex digits.
std::string JsonValue(const v1::Value& value);

// Returns compact JSON, with the field names of the .proto file.
std::string ToJson(const google::protobuf::Message& message);

// Returns false if `json` is not such a message.
bool FromJson(const std::string& json, google::protobuf::Message& message);

}  // namespace clharvest
