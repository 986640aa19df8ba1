#include "model/program/labels.h"

#include <algorithm>
#include <cmath>

#include "model/message_fields.h"

namespace clharvest {
namespace {

constexpr size_t kMaxLabelsBytes = 64 << 10;

}  // namespace

Status CheckLabels(const Labels& labels) {
  if (labels.ByteSizeLong() > kMaxLabelsBytes) {
    return InvalidArgument("the labels take more than 64 KiB");
  }
  for (const auto& [name, value] : labels.fields()) {
    if (name.empty() || std::ranges::any_of(name, [](char c) {
          return (c >= 0 && c < ' ') ||
                 std::string_view("\"\\,:=<>!~").find(c) !=
                     std::string_view::npos;
        })) {
      return InvalidArgument(
          "'{}' cannot name a label: it is empty, or holds one of \" \\ , : = "
          "< > ! ~",
          name);
    }
    if (!value.has_string_value() && !value.has_bool_value() &&
        !value.has_null_value() &&
        !(value.has_number_value() && std::isfinite(value.number_value()))) {
      return InvalidArgument(
          "the label '{}' must be a string, a finite number or a bool", name);
    }
  }
  return OkStatus();
}

std::vector<std::string> MergeLabels(const Labels& given, Labels& labels) {
  std::vector<std::string> replaced;
  auto& fields = *labels.mutable_fields();
  for (const auto& [name, value] : given.fields()) {
    if (value.has_null_value()) {
      fields.erase(name);
      continue;
    }
    if (fields.contains(name) && ToJson(fields[name]) != ToJson(value))
      replaced.push_back(name);
    fields[name] = value;
  }
  std::ranges::sort(replaced);
  return replaced;
}

}  // namespace clharvest
