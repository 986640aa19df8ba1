#include "cli/flags/flag_values.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <bit>

#include "base/strings.h"
#include "model/launch/launch_size.h"

namespace clharvest {

namespace {

bool IsPowerOfTwo(std::string_view digits) {
  return !digits.starts_with('0') && std::has_single_bit(static_cast<uint64_t>(
                                         ParseInteger(digits).value_or(0)));
}

// Whether digits and commas such as "65,536" in `list` may be one number.
bool MayHoldGroupedNumber(const std::string& list) {
  static const RE2 grouped(R"(\b(\d{1,3}(?:,\d{3})+)\b)");
  const bool is_one_size = ParseSizes(ReplaceAll(list, ",", "")).ok();
  const std::string spaced = ReplaceAll(Lowercase(list), "x", " ");
  re2::StringPiece rest(spaced);
  size_t commas = 0;
  bool only_powers = true;
  for (std::string number; RE2::FindAndConsume(&rest, grouped, &number);) {
    const std::vector<std::string_view> parts = Split(number, ',');
    commas += parts.size() - 1;
    if (std::ranges::all_of(parts, IsPowerOfTwo)) continue;
    only_powers = false;
    // These give a number away even within a longer list.
    if (number.find(",0") != std::string::npos ||
        IsPowerOfTwo(ReplaceAll(number, ",", "")))
      return true;
  }
  return !only_powers && is_one_size && commas == Split(list, ',').size() - 1;
}

}  // namespace

StatusOr<v1::Outcome> ParseOutcome(std::string_view name) {
  std::vector<std::string> names;
  for (int number = v1::PASS; number <= v1::Outcome_MAX; ++number) {
    names.push_back(v1::Outcome_Name(number));
    if (names.back() == Uppercase(name))
      return static_cast<v1::Outcome>(number);
  }
  return InvalidArgument("'{}' is no outcome; the outcomes are {}", name,
                         Join(names, ", "));
}

StatusOr<v1::Timing> ParseTiming(std::string_view name) {
  v1::Timing timing = v1::TIMING_UNSPECIFIED;
  v1::Timing_Parse("TIMING_" + Uppercase(name), &timing);
  if (timing != v1::TIMING_UNSPECIFIED) return timing;
  return InvalidArgument("--timing takes transfers, hot or cold, not '{}'",
                         name);
}

StatusOr<v1::Filter> ParseFilter(std::string_view text) {
  using Spelling = std::pair<std::string_view, v1::Filter::Operator>;
  constexpr std::array kOperators = {
      Spelling{"!=", v1::Filter::NOT_EQUAL},
      Spelling{"<>", v1::Filter::NOT_EQUAL},
      Spelling{"<=", v1::Filter::LESS_OR_EQUAL},
      Spelling{">=", v1::Filter::GREATER_OR_EQUAL},
      Spelling{"==", v1::Filter::EQUAL},
      Spelling{"=", v1::Filter::EQUAL},
      Spelling{"<", v1::Filter::LESS},
      Spelling{">", v1::Filter::GREATER},
      Spelling{"~", v1::Filter::CONTAINS}};
  const std::string_view column = text.substr(0, text.find_first_of("!<>=~"));
  const std::string_view rest = text.substr(column.size());
  for (const auto& [spelling, comparison] : kOperators) {
    if (!rest.starts_with(spelling)) continue;
    const std::string_view value = Trim(rest.substr(spelling.size()));
    v1::Filter filter;
    filter.set_column(std::string(Trim(column)));
    if (value == "NULL" && comparison == v1::Filter::EQUAL) {
      filter.set_operator_(v1::Filter::IS_NULL);
    } else if (value == "NULL" && comparison == v1::Filter::NOT_EQUAL) {
      filter.set_operator_(v1::Filter::IS_NOT_NULL);
    } else {
      filter.set_operator_(comparison);
      filter.add_values(std::string(value));
    }
    return filter;
  }
  return InvalidArgument(
      "'{}' is not a column, one of = != < <= > >= ~, and a value", text);
}

StatusOr<v1::Order> ParseOrder(std::string_view text) {
  const std::vector<std::string_view> parts = Split(text, ':');
  const std::string direction = parts.size() > 1 ? Lowercase(parts[1]) : "asc";
  if (parts.size() > 2 || (direction != "asc" && direction != "desc")) {
    return InvalidArgument("'{}' is not COLUMN or COLUMN:desc", text);
  }
  v1::Order order;
  order.set_column(std::string(parts[0]));
  order.set_descending(direction == "desc");
  return order;
}

std::string DeviceNamePart(std::string_view selector) {
  const std::string word = Lowercase(selector);
  if (word == "pocl") return "|Portable_Computing_Language|";
  if (word == "cpu" || word == "gpu") return word + "|";
  return ReplaceAll(word, " ", "_");
}

StatusOr<std::vector<std::string>> SplitSizeLists(
    const std::vector<std::string>& lists) {
  std::vector<std::string> sizes;
  for (const std::string& list : lists) {
    if (MayHoldGroupedNumber(list)) {
      return InvalidArgument(
          "the commas in '{}' may part sizes or thousands; write a number "
          "without them, or repeat the flag for each size",
          list);
    }
    for (const std::string_view size : Split(list, ',')) {
      if (!size.empty() || list.empty()) sizes.emplace_back(size);
    }
  }
  return sizes;
}

StatusOr<std::vector<std::string>> PairSizes(
    std::vector<std::string> global_sizes,
    const std::vector<std::string>& local_sizes) {
  if (local_sizes.empty()) return global_sizes;
  if (global_sizes.empty()) {
    global_sizes.assign(local_sizes.size(), std::to_string(kDefaultGlobalSize));
  }
  if (local_sizes.size() != 1 && local_sizes.size() != global_sizes.size()) {
    return InvalidArgument("give one --lsize, or one for each --gsize");
  }
  for (size_t i = 0; i < global_sizes.size(); ++i) {
    global_sizes[i] += "/" + local_sizes[i % local_sizes.size()];
  }
  return global_sizes;
}

}  // namespace clharvest
