#include "importers/numbers.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "base/strings.h"
#include "base/text_encoding.h"
#include "db/records.h"

namespace clharvest {
namespace {

char OtherMark(char mark) { return mark == '.' ? ',' : '.'; }

bool AllDigits(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

std::string Shown(std::string_view text) {
  return "'" + ToValidUtf8(text.substr(0, 40)) + "'";
}

Status Wrapped(std::string_view text) {
  return {absl::StatusCode::kOutOfRange,
          "the time " + Shown(text) + " has wrapped round"};
}

struct Decimal {
  bool negative = false;
  std::string whole;
  std::string_view fraction;
};

// Takes out the separators of thousands, which must part groups of three.
std::optional<Decimal> SplitDecimal(std::string_view text, char mark) {
  Decimal number;
  number.negative = text.starts_with('-');
  // A spreadsheet marks a number that is to stay text with an apostrophe.
  if (number.negative || text.starts_with('+') || text.starts_with('\''))
    text.remove_prefix(1);
  const size_t point = text.find(mark);
  if (point != std::string_view::npos) number.fraction = text.substr(point + 1);
  number.whole = text.substr(0, point);
  if (!AllDigits(number.whole)) {
    std::string grouped = ToValidUtf8(number.whole);
    const char other = OtherMark(mark);
    for (const std::string_view separator : {std::string_view(&other, 1),
                                             {"'"},
                                             {"\u2019"},
                                             {"\u00A0"},
                                             {"\u202F"}}) {
      grouped = ReplaceAll(grouped, separator, " ");
    }
    number.whole.clear();
    for (const std::string_view group : Split(grouped, ' ')) {
      const bool fits =
          number.whole.empty()
              ? !group.empty() && group.size() <= 3 && group[0] != '0'
              : group.size() == 3;
      if (!fits || !AllDigits(group)) return std::nullopt;
      number.whole += group;
    }
  }
  if (!AllDigits(number.fraction) ||
      (number.whole.empty() && number.fraction.empty())) {
    return std::nullopt;
  }
  if (number.whole.empty()) number.whole.push_back('0');
  return number;
}

// OUT_OF_RANGE for a number that is negative or needs more than 63 bits.
StatusOr<int64_t> ParseWhole(std::string_view text, std::optional<char> mark) {
  if (const auto plain = ParseInteger(text); plain && *plain >= 0)
    return *plain;
  const size_t exponent = text.find_first_of("eE");
  if (const auto real = ParseReal(ReplaceAll(text, ",", "."));
      real && exponent != std::string_view::npos) {
    const auto digits = std::ranges::count_if(
        text.substr(0, exponent), [](char c) { return c >= '0' && c <= '9'; });
    if (*real >= 0 && *real == std::floor(*real) &&
        *real < std::pow(10.0, std::min<int64_t>(digits, 15))) {
      return static_cast<int64_t>(*real);
    }
    return InvalidArgument(
        "{} has lost digits to scientific notation; save the file with whole "
        "numbers written out",
        Shown(text));
  }
  if (!mark) mark = DecimalMarkIn(text);
  if (!mark && (text.ends_with(".000") || text.ends_with(",000"))) {
    return InvalidArgument(
        "{} may or may not be in thousands; save the file without separators",
        Shown(text));
  }
  // In a whole number, a mark before three other digits can only part
  // thousands.
  const std::optional<Decimal> number = SplitDecimal(
      text,
      mark.value_or(text.find('.') == std::string_view::npos ? '.' : ','));
  if (!number ||
      number->fraction.find_first_not_of('0') != std::string_view::npos) {
    return InvalidArgument("{} is not a whole number", Shown(text));
  }
  const std::optional<int64_t> whole = ParseInteger(number->whole);
  if (!whole || number->negative) {
    return Status(absl::StatusCode::kOutOfRange,
                  Shown(text) + " is out of range");
  }
  return *whole;
}

}  // namespace

std::optional<char> DecimalMarkIn(std::string_view text) {
  const size_t last = text.find_last_of(".,");
  if (last == std::string_view::npos) return std::nullopt;
  const char mark = text[last];
  const std::string_view before = text.substr(0, last);
  if (before.find(mark) != std::string_view::npos) return OtherMark(mark);
  const bool could_group = text.size() - last == 4 && !before.empty() &&
                           before.size() <= 3 && before[0] != '0' &&
                           AllDigits(before);
  return could_group ? std::nullopt : std::optional(mark);
}

StatusOr<int64_t> ParseCount(std::string_view text, std::optional<char> mark) {
  StatusOr<int64_t> count = ParseWhole(text, mark);
  if (count.ok()) return count;
  return InvalidArgument("{}", MessageOf(count.status()));
}

StatusOr<int64_t> ParseNanoseconds(std::string_view text) {
  StatusOr<int64_t> time = ParseWhole(text, std::nullopt);
  if (time.ok() ? *time > kLongestTimeNs : absl::IsOutOfRange(time.status())) {
    return Wrapped(text);
  }
  return time;
}

StatusOr<int64_t> ParseMilliseconds(std::string_view text, char mark) {
  constexpr int64_t kPerMillisecond = 1'000'000;
  constexpr int64_t kLongest = kLongestTimeNs / kPerMillisecond;
  const std::optional<Decimal> number = SplitDecimal(text, mark);
  if (!number) {
    const std::optional<double> real =
        ParseReal(ReplaceAll(text, {&mark, 1}, "."));
    if (!real || text.find_first_of("eE") == std::string_view::npos) {
      return InvalidArgument("{} is not a number of milliseconds", Shown(text));
    }
    if (*real < 0 || *real > kLongest) return Wrapped(text);
    return std::llround(*real * kPerMillisecond);
  }
  const std::optional<int64_t> whole = ParseInteger(number->whole);
  if (!whole || *whole > kLongest || number->negative) return Wrapped(text);
  // Tenths of a nanosecond, to round by.
  int64_t tenths = *whole;
  for (size_t i = 0; i < 7; ++i) {
    tenths = tenths * 10 +
             (i < number->fraction.size() ? number->fraction[i] - '0' : 0);
  }
  return (tenths + 5) / 10;
}

Status CheckTime(int64_t nanoseconds) {
  if (nanoseconds >= 0 && nanoseconds <= kLongestTimeNs) return OkStatus();
  return Wrapped(std::to_string(nanoseconds));
}

}  // namespace clharvest
