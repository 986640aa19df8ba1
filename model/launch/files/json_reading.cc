#include "model/launch/files/json_reading.h"

#include <set>

#include "base/io/text_encoding.h"
#include "base/strings.h"
#include "model/launch/files/npy.h"

namespace clharvest {
namespace {

constexpr int kDeepestNesting = 16;

std::pair<double, double> Pair(const Json& json) {
  if (!json.is_array() || json.size() != 2 || !json[0].is_number() ||
      !json[1].is_number()) {
    RefuseJson("two numbers in a list", json);
  }
  return {json[0].get<double>(), json[1].get<double>()};
}

bool IsPattern(const Json& json) {
  static const std::set<std::string> words = {"uniform", "ramp", "permutation",
                                              "one_of", "file"};
  return !json.is_object() ||
         (json.size() == 1 && words.contains(json.begin().key()));
}

// The library would keep only the last of two members with one name.
Json Parse(std::string_view text) {
  std::vector<std::set<std::string>> keys;
  return Json::parse(
      text, [&](int depth, Json::parse_event_t event, const Json& parsed) {
        if (depth > kDeepestNesting)
          throw JsonRefusal("it is nested too deeply");
        if (event == Json::parse_event_t::object_start) keys.emplace_back();
        if (event == Json::parse_event_t::object_end) keys.pop_back();
        if (event == Json::parse_event_t::key &&
            !keys.back().insert(JsonWord(parsed)).second) {
          throw JsonRefusal(parsed.dump() + " is given twice");
        }
        return true;
      });
}

}  // namespace

Status ReadJsonText(std::string_view text,
                    const std::function<void(const Json&)>& read) {
  ASSIGN_OR_RETURN(const std::string decoded, DecodeText(text));
  try {
    read(Parse(decoded));
    return OkStatus();
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    return InvalidArgument("it is not JSON: {}",
                           BoundedLog(what.substr(what.find("] ") + 2), 300));
  } catch (const JsonRefusal& refusal) {
    return InvalidArgument("{}", refusal.what());
  }
}

void RefuseJson(std::string_view what, const Json& found) {
  throw JsonRefusal(
      fmt::format("expected {}, not {}", what, BoundedLog(found.dump(), 120)));
}

void ForEachMember(
    const Json& object,
    const std::function<void(const std::string&, const Json&)>& read) {
  for (const auto& [key, value] : object.items()) {
    try {
      read(key, value);
    } catch (const JsonRefusal& refusal) {
      throw JsonRefusal(fmt::format("\"{}\": {}", key, refusal.what()));
    }
  }
}

int64_t JsonInteger(const Json& json, int64_t least) {
  const std::optional<int64_t> number = ParseWholeNumber(json.dump());
  if (!number || *number < least)
    RefuseJson(fmt::format("a whole number of at least {}", least), json);
  return *number;
}

std::string JsonWord(const Json& json) {
  if (!json.is_string()) RefuseJson("a string", json);
  return json.get<std::string>();
}

void ReadNumbers(const Json& json,
                 google::protobuf::RepeatedPtrField<std::string>& numbers) {
  if (json.is_array() && !json.empty()) {
    for (const Json& part : json) ReadNumbers(part, numbers);
  } else if (json.is_number()) {
    numbers.Add(json.dump());
  } else if (json.is_string()) {
    numbers.Add(JsonWord(json));
  } else {
    RefuseJson("a number or a list of numbers", json);
  }
}

void ReadFills(const Json& json, const DataReader& read, Fills& fills) {
  if (IsPattern(json)) return ReadPattern(json, read, *fills.Add());
  const bool wrapped =
      json.size() == 1 && json.contains("fields") && json["fields"].is_object();
  ForEachMember(wrapped ? json["fields"] : json,
                [&](const std::string& field, const Json& pattern) {
                  v1::Fill& fill = *fills.Add();
                  if (field != "*") fill.set_field(field);
                  ReadPattern(pattern, read, fill);
                });
}

void ReadPattern(const Json& json, const DataReader& read, v1::Fill& fill) {
  if (!IsPattern(json)) {
    RefuseJson(
        "numbers, \"rand\", or one of uniform, ramp, permutation, one_of and "
        "file",
        json);
  }
  if (json == "rand") return fill.set_like_rand(true);
  if (!json.is_object()) {
    return ReadNumbers(json, *fill.mutable_values()->mutable_numbers());
  }
  ForEachMember(json, [&](const std::string& key, const Json& value) {
    if (key == "file") return ReadData(value, read, *fill.mutable_data());
    if (key == "permutation")
      return fill.set_permutation(JsonInteger(value, 1));
    if (key == "one_of")
      return ReadNumbers(value, *fill.mutable_one_of()->mutable_numbers());
    const auto [first, second] = Pair(value);
    if (key == "uniform") {
      fill.mutable_uniform()->set_low(first);
      fill.mutable_uniform()->set_high(second);
    } else {
      fill.mutable_ramp()->set_start(first);
      fill.mutable_ramp()->set_step(second);
    }
  });
}

void ReadData(const Json& path, const DataReader& read, v1::Fill::Data& file) {
  StatusOr<std::string> content = read(JsonWord(path));
  if (!content.ok()) throw JsonRefusal(MessageOf(content.status()));
  StatusOr<v1::Fill::Data> data =
      DataOfFile(JsonWord(path), *std::move(content));
  if (!data.ok())
    throw JsonRefusal(JsonWord(path) + ": " + MessageOf(data.status()));
  file = *std::move(data);
}

}  // namespace clharvest
