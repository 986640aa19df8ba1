// What the readers of launch files and of hints share: JSON that users write,
// and the patterns of content in it.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>

#include "model/launch/buffer_content.h"
#include "model/launch/files/launch_file.h"

namespace clharvest {

using Json = nlohmann::json;

// The functions below throw this, with a message that says what is wrong and
// where.
using JsonRefusal = std::invalid_argument;

// Parses a file's bytes and calls `read`. A refusal becomes the status.
Status ReadJsonText(std::string_view text,
                    const std::function<void(const Json&)>& read);

// `what` is what should have stood there.
[[noreturn]] void RefuseJson(std::string_view what, const Json& found);

// Calls `read` for each member, and puts the member's name before any refusal.
void ForEachMember(
    const Json& object,
    const std::function<void(const std::string&, const Json&)>& read);

int64_t JsonInteger(const Json& json, int64_t least);
std::string JsonWord(const Json& json);

// A string holds what JSON has no number for, such as "nan".
void ReadNumbers(const Json& json,
                 google::protobuf::RepeatedPtrField<std::string>& numbers);

// Reads one pattern, or one for each field of a struct.
void ReadFills(const Json& json, const DataReader& read, Fills& fills);
void ReadPattern(const Json& json, const DataReader& read, v1::Fill& fill);
void ReadData(const Json& path, const DataReader& read, v1::Fill::Data& file);

}  // namespace clharvest
