#include "model/launch/files/hints_file.h"

#include "model/launch/files/json_reading.h"

namespace clharvest {
namespace {

void ReadRule(const Json& rule, v1::Hint& hint) {
  if (!rule.is_object()) RefuseJson("an object", rule);
  if (rule.contains("value") && rule.contains("fill"))
    throw JsonRefusal("it has both a value and a fill");
  const DataReader no_files = [](const std::string&) -> StatusOr<std::string> {
    return InvalidArgument("a file is for one kernel, so it needs --launch");
  };
  ForEachMember(rule, [&](const std::string& key, const Json& value) {
    if (key == "name") return hint.set_name(JsonWord(value));
    if (key == "type") return hint.set_type(JsonWord(value));
    if (key == "fill")
      return ReadPattern(value, no_files, *hint.mutable_fill());
    if (key != "value")
      throw JsonRefusal("a rule has only name, type, value and fill");
    if (!value.is_number() && !value.is_string())
      RefuseJson("a number, or an expression in quotes", value);
    hint.set_value(value.is_number() ? fmt::format("{}", value.get<double>())
                                     : JsonWord(value));
  });
}

}  // namespace

StatusOr<Hints> ParseHintsFile(std::string_view text) {
  Hints hints;
  RETURN_IF_ERROR(ReadJsonText(text, [&](const Json& rules) {
    if (!rules.is_array() || rules.empty())
      RefuseJson(R"(a list of rules, such as [{"name": "radius", "value": 3}])",
                 rules);
    for (const Json& rule : rules) {
      try {
        ReadRule(rule, *hints.Add());
      } catch (const JsonRefusal& refusal) {
        throw JsonRefusal(
            fmt::format("rule {}: {}", hints.size(), refusal.what()));
      }
    }
  }));
  return hints;
}

}  // namespace clharvest
